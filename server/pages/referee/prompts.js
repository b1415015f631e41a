// What waits for the referee's word: the camera's questions, spotting, models to put back, and a failing disk.

import { post, url } from "../shared/api.js";
import { attempt, iconButton } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { tellOfPhoto } from "../shared/photo.js";
import { ANSWERS } from "../shared/play/notices.js";
import { isSetAside, setAside } from "../shared/set-aside.js";
import { missedByPhoto } from "../shared/sightings.js";
import { count, namesOf, percent } from "../shared/words.js";
import { downloadButton } from "./parts.js";
import { change } from "./requests.js";

const NAMES_SHOWN = 6;

export class Prompts {
  #desk;
  #lastRoll = null;

  constructor(desk) {
    this.#desk = desk;
  }

  cards() {
    const { state } = this.#desk.live;
    // Players gather round this screen to scan their code, and must not read what is hidden from them.
    if (this.#desk.isOpen("players")) return null;
    const inPlay = this.#desk.mode === "play";
    const alerts = inPlay ? state.alerts.filter((alert) => !isSetAside(state, this.#keyOf(alert))) : [];
    const unknown = state.camera.unknown.filter(({ tag }) => !isSetAside(state, `tag ${tag}`));
    return [
      state.trouble &&
        card(
          "bad",
          "warning",
          "Keep a copy of the battle somewhere else.",
          downloadButton("Download it", url("/battle")),
        ),
      inPlay && this.#lastRoll && this.#rollCard(),
      state.camera.questions.map((question) => questionCard(question)),
      this.#missedCard(missedByPhoto(state)),
      state.put_back.length > 0 && putBackCard(namesOf(state.put_back)),
      alerts.map((alert) => this.#alertCard(alert)),
      inPlay && unknown.length > 0 && this.#unknownCard(unknown),
    ];
  }

  // A chance to spot comes round again with each phase, and whenever the odds change.
  #keyOf(alert) {
    const { turn, side, phase } = this.#desk.live.state;
    return JSON.stringify([turn, side, phase, alert.text]);
  }

  #dismiss(...ids) {
    setAside(this.#desk.live.state, ...ids);
    this.#desk.redraw();
  }

  #alertCard(alert) {
    const dismiss = () => this.#dismiss(this.#keyOf(alert));
    const roll = async () => {
      const declared = await attempt(post("/actions", alert.request));
      const result = declared && (await attempt(post(`/actions/${declared.number}`, { roll: true, apply: true })));
      if (!result) return;
      this.#lastRoll = result;
      dismiss();
    };
    const details = () => {
      this.#desk.go("play");
      this.#desk.play.open(alert.request);
    };
    return card(
      "warn",
      "eye",
      [alert.text, " ", alert.chance !== null && h("b", percent(alert.chance))],
      alert.request && [
        h("button.strong", { onclick: roll }, icon("dice"), "Roll in secret"),
        h("button", { onclick: details }, "Details"),
      ],
      iconButton("close", "Set aside", dismiss, { class: "quiet" }),
    );
  }

  #rollCard() {
    const close = () => {
      this.#lastRoll = null;
      this.#desk.redraw();
    };
    const dice = this.#lastRoll.rolls.map(({ question, answer }) => `${question.label}: ${answer}.`).join(" ");
    const said = [h("b", "In secret: "), this.#lastRoll.lines.join(" "), " ", h("small", dice)];
    return card("info", "dice", said, iconButton("close", "Close", close, { class: "quiet" }));
  }

  #missedCard(missed) {
    if (!missed) return null;
    const close = iconButton("close", "Set aside", () => this.#dismiss(...missed.ids), { class: "quiet" });
    return card("warn", "camera", [h("b", "Not found in the photo: "), missed.text], close);
  }

  #unknownCard(unknown) {
    const text = `The camera sees ${count(unknown.length, "tag")} that the game does not list.`;
    const dismiss = () => this.#dismiss(...unknown.map(({ tag }) => `tag ${tag}`));
    const assign = h("button", { onclick: () => this.#desk.go("tags") }, "Assign");
    return card("info", "tag", text, assign, iconButton("close", "Set aside", dismiss, { class: "quiet" }));
  }
}

function card(tone, symbol, text, ...controls) {
  return h(".prompt", { class: tone }, icon(symbol), h("p", text), h(".row", controls));
}

function questionCard({ id, kind, text }) {
  const answer = (yes) => async () => tellOfPhoto(await attempt(post("/camera/answers", { question: id, yes })));
  const [yes, no] = ANSWERS[kind];
  return card(
    "warn",
    "camera",
    text,
    h(kind === "photo" ? "button" : "button.strong", { onclick: answer(true) }, yes),
    h("button", { onclick: answer(false) }, no),
  );
}

function putBackCard(names) {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  return card(
    "warn",
    "undo",
    [h("b", "Put back: "), `${names.slice(0, NAMES_SHOWN).join(", ")}${more}. The rings on the map show where.`],
    h("button", { onclick: () => change("put_back", { names }) }, names.length > 1 ? "They are back" : "It is back"),
  );
}
