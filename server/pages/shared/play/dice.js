// Rolling for a declared action, with real dice or the app's, and applying what came of it.

import { note, toast } from "../controls.js";
import { h, s } from "../dom.js";
import { icon } from "../icons.js";
import { shapes, trail } from "../map/overlays.js";
import { bounds, distance } from "../map/plane.js";
import { capitalised } from "../words.js";
import * as parts from "./parts.js";
import { projectButton } from "./projecting.js";
import { rulingScreen } from "./ruling.js";
import { verdictDetails, verdictOverlay, verdictSummary } from "./verdict.js";

const MOST_KEYS = 24;
const LEAST_SCATTER_MM = 10;
/** For each face, the cells of a 3 by 3 grid that hold a pip. */
const PIPS = [[4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

export function diceScreen(play, number, request) {
  /** Each step so far: what was sent, and what came back. Applying sends the last again, which gets the same dice. */
  const steps = [];
  const last = () => steps[steps.length - 1];
  let [awaited, applying] = [false, false];

  async function go(body) {
    const result = await play.send(`/actions/${number}`, body);
    if (result) steps.push({ body, result });
    else if (!steps.length && play.screen === screen) return play.back();
    play.redraw();
  }

  async function apply() {
    const { body, result } = last();
    applying = true;
    applying = Boolean(await play.send(`/actions/${number}`, { ...body, apply: true }));
    if (!applying) return;
    result.applied = true;
    // Where something landed stays on show, since players must now mark it on the table.
    if (result.shapes.length) return play.redraw();
    toast("Recorded.", "good");
    if (play.screen === screen) leave();
  }

  function leave() {
    if (request.actor) play.select(request.actor);
    else play.home();
  }

  function takeBack() {
    steps.pop();
    play.redraw();
  }

  function foot({ question, answers, verdict, applied }) {
    const back = steps.length > 1 ? h("button", { onclick: takeBack }, icon("undo"), "Correct") : later();
    if (!verdict.possible || applied) return parts.mainButton(play, "Done", leave);
    if (!question) return [back, parts.mainButton(play, [icon("check"), "Apply"], apply)];
    const roll = () => go({ answers, roll: true });
    return [back, question.by_chance && parts.mainButton(play, [icon("dice"), "Roll for me"], roll)];
  }

  const later = () => h("button", { onclick: () => play.home() }, "Later");

  const screen = {
    request,
    names: [request.actor, request.target],
    tap() {},
    picks: false,
    /** Once it has been undone, or settled on another phone. */
    isOver() {
      const waiting = play.state.declared.some((one) => one.number === number);
      awaited ||= waiting;
      return awaited && !waiting && !applying;
    },
    view() {
      const project = last()?.result.applied && projectButton(play, { kind: "outcome", number });
      const head = parts.title(play, parts.parties(play, request), null, project);
      if (!last()) return { head, body: h("p.muted.waiting", "Declaring…") };
      const { result } = last();
      const { question, answers, verdict, lines } = result;
      const overlay = verdictOverlay(play, verdict);
      const answer = (value) => go({ answers: [...answers, value] });
      const overrule = () => play.push(rulingScreen(play, request, verdict));
      const blind = !play.state.you.may_measure;
      const told =
        lines.length > 0 &&
        h(
          ".outcome",
          { role: "status" },
          lines.map((line) => h("p", line)),
        );
      return {
        head,
        body: [
          blind && steps.length === 1 && verdictSummary(verdict),
          question &&
            h(
              ".stack.question",
              { key: steps.length },
              h("p.headline.long", question.label),
              keys(play, question, answer),
            ),
          verdict.possible && told,
          !question && verdict.possible && !result.applied && effects(play, result.effects),
          result.rolls.length > 0 &&
            parts.section(
              "Dice",
              result.rolls.map((roll, index) => rollRow(roll, index, steps)),
            ),
          blind && [verdictDetails(play, verdict), h("button", { onclick: overrule }, "Overrule, and declare again")],
        ],
        foot: foot(result),
        under: result.shapes.length ? landing(request.point_mm, result.shapes) : overlay.under,
        marks: { ...(!result.shapes.length && overlay.marks), selected: [request.actor], target: [request.target] },
      };
    },
  };
  go({ answers: [] });
  return screen;
}

/** Where it came down, with an arrow from the point aimed at if it scattered. */
function landing(aimedAt, landed) {
  const { centre } = bounds(landed[landed.length - 1].outline_mm);
  const scattered = aimedAt && distance(aimedAt, centre) > LEAST_SCATTER_MM;
  return [shapes(landed), scattered && trail([aimedAt, centre], ["planned"])];
}

function keys(play, { kind, dice, minimum, maximum, choices }, answer) {
  const key = (value, text) => h("button", { disabled: play.busy, onclick: () => answer(value) }, text);
  if (kind === "choice")
    return h(
      ".keys.words",
      choices.map((word) => key(word, capitalised(word))),
    );
  const prompt = dice ? `What did you roll on ${dice}?` : `From ${minimum} to ${maximum}`;
  if (maximum - minimum < MOST_KEYS) {
    const values = Array.from({ length: maximum - minimum + 1 }, (_, index) => minimum + index);
    return [
      h("small", prompt),
      h(
        ".keys",
        values.map((value) => key(value, value)),
      ),
    ];
  }
  const onsubmit = (event) => {
    event.preventDefault();
    answer(event.currentTarget.elements.total.valueAsNumber);
  };
  const limits = { min: minimum, max: maximum, step: 1, required: true, inputmode: minimum < 0 ? null : "numeric" };
  const input = h("input.grow", {
    type: "number",
    name: "total",
    "aria-label": prompt,
    placeholder: prompt,
    ...limits,
  });
  return h("form.row", { onsubmit }, input, h("button", { disabled: play.busy }, "Enter"));
}

/** The server gives each die only in the step that rolled it. */
function rollRow({ question, answer }, index, steps) {
  const faces = steps.map(({ result }) => result.rolls[index]?.faces ?? []).find((found) => found.length) ?? [];
  const dice = faces.length > 1 && faces.map((face) => die(face, question.dice));
  return h(".modifier", h(".grow", question.label), dice, h("b.value", answer));
}

function die(face, dice) {
  if (!/d6\b/i.test(dice)) return h("span.die", face);
  const d = PIPS[face - 1].map((cell) => `M${cell % 3} ${Math.floor(cell / 3)}h.01`).join("");
  return s("svg.die", { viewBox: "-1 -1 4 4", role: "img", "aria-label": face }, s("path", { d }));
}

function effects(play, list) {
  if (!list.length) return note("info", "Nothing changes on the table.");
  const said = list.map((effect) => h("p.reason", inWords(play, effect)));
  return h("details", { open: list.length <= 6 }, h("summary", "What will change"), said);
}

function inWords(play, { kind, piece, key, value, terrain, name }) {
  const setting = (switches) => `${switches[key]?.label ?? key}: ${{ true: "yes", false: "no" }[value] ?? value}`;
  switch (kind) {
    case "casualty":
      return `${piece} is a casualty.`;
    case "state":
      return `${piece} · ${setting(play.book.state)}`;
    case "reveal":
      return `${piece} is revealed.`;
    case "condition":
      return setting(play.book.conditions);
    case "put-terrain":
      return `${terrain.name} is laid on the table.`;
    default:
      return `${name} is taken off the table.`;
  }
}
