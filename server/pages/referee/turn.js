// The turn and its phases.

import { choice, dropDown, field, stepper } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { sideMark } from "../shared/sides.js";
import { change } from "./requests.js";

export function turnLabel({ state, ruleset }, onclick) {
  const now = ruleset.sequence.findIndex((phase) => phase.name === state.phase);
  const pips = ruleset.sequence.map((_, index) => h("i", { class: index <= now && "reached" }));
  return h(
    "button.quiet.turn-label",
    { onclick, title: ruleset.sequence[now]?.help || "Set the turn" },
    h("b", `Turn ${state.turn}`),
    h(
      "span.phase",
      h(
        "span.row",
        state.side && sideMark(state.sides, state.side),
        h("span.clipped", [state.side, state.phase].filter(Boolean).join(": ")),
      ),
      pips.length > 1 && h("span.pips", pips),
    ),
  );
}

export function nextButton(desk) {
  const { playing, turn, side, next_turn: next } = desk.live.state;
  const { kind, ...step } = next;
  const onclick = async () => {
    if ((await change(kind, step)) && !playing && desk.mode === "setup") desk.go("play", "play");
  };
  const following = next.turn > turn ? `Turn ${next.turn}` : next.side !== side ? next.side : next.phase;
  const label = playing ? ["Next", h("span.following", `: ${following}`)] : "Start play";
  return h("button.primary.next", { onclick }, h("span.clipped", label), icon("forward"));
}

/** For going straight to any turn, side or phase. */
export function turnFields({ state, ruleset }) {
  const set = (values) => change("turn", { turn: state.turn, phase: state.phase, side: state.side, ...values });
  const phases = ruleset.sequence.map(({ name }) => [name, name]);
  const sides = state.sides.map((side) => [side, side]);
  const help = ruleset.sequence.find(({ name }) => name === state.phase)?.help;
  return [
    field(
      "Turn",
      null,
      stepper("Turn", state.turn, (turn) => turn && set({ turn }), { minimum: 1, maximum: 100000, whole: true }),
    ),
    ruleset.sides_alternate &&
      field(
        "Side",
        null,
        choice("Side to play", sides, state.side, (side) => set({ side })),
      ),
    phases.length > 0 &&
      field(
        "Phase",
        help,
        dropDown("Phase", phases, state.phase, (phase) => set({ phase })),
      ),
  ];
}
