// The turn, the light and weather, and smoke and mines.

import { choice, dropDown, iconButton, field as row, stepper, switchField, toggle } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { capitalised, MM_PER_UNIT } from "../shared/words.js";
import { change, group, heading } from "./parts.js";
import { swatch } from "./terrain-editor.js";
import { turnFields } from "./turn.js";

/** What can be laid in play, with its usual width in millimetres. */
const LAID = { smoke: 75, minefield: 150, crater: 60, wire: 150 };
const WIRE_DEPTH_MM = 20;
const LEAST_EDGE_MM = 5;

export const field = { id: "field", label: "Field", icon: "cloud", mount };

function mount(element, desk) {
  const { live, map } = desk;
  let laying = null;
  let stopTool = () => {};

  function choose(kind) {
    stopTool();
    const unit = MM_PER_UNIT[live.state.display_unit];
    const wanted = kind !== laying?.kind && kind;
    laying = wanted
      ? { kind, across: Math.round(LAID[kind] / unit), facing: 0, hidden: kind === "minefield", side: null, state: {} }
      : null;
    stopTool = laying ? map.use({ picks: false, tap: ({ point }) => lay(point) }) : () => {};
    desk.redraw();
  }

  function lay(point) {
    const { kind, across, facing, hidden, side, state } = laying;
    const acrossMm = Math.max(LEAST_EDGE_MM, (across ?? 0) * MM_PER_UNIT[live.state.display_unit]);
    const sizes = { minefield: [acrossMm, acrossMm], wire: [acrossMm, WIRE_DEPTH_MM] };
    return change("lay", {
      terrain: kind,
      at_mm: point,
      size_mm: sizes[kind] ?? acrossMm,
      facing_deg: facing ?? 0,
      hidden,
      side,
      state,
    });
  }

  function layingCard() {
    const set = (target, key) => (value) => {
      target[key] = value;
      desk.redraw();
    };
    const { kind, state } = laying;
    const { sides, display_unit: unit } = live.state;
    const owners = [[null, "Only you"], ...sides.map((side) => [side, side])];
    const mines = kind === "minefield";
    return h(
      ".doing",
      h("b", `Tap the map to lay ${mines ? "mines" : kind}.`),
      row(
        `Across, ${unit}`,
        null,
        stepper("Across", laying.across, set(laying, "across"), { minimum: 0.5, maximum: 500 }),
      ),
      (mines || kind === "wire") &&
        row(
          "Turned",
          null,
          stepper("Turned", laying.facing, set(laying, "facing"), { minimum: -180, maximum: 180, step: 15 }),
        ),
      Object.entries(live.ruleset.terrain_state[kind] ?? {}).map(([key, declared]) =>
        switchField(declared, state[key], set(state, key)),
      ),
      mines &&
        row("Hidden", "You are told when someone walks in", toggle("Hidden", laying.hidden, set(laying, "hidden"))),
      mines && laying.hidden && row("Known to", null, dropDown("Known to", owners, laying.side, set(laying, "side"))),
    );
  }

  function laidRow({ name, kind, hidden }) {
    return h(
      ".roll",
      { key: name },
      swatch(kind),
      h("span.grow.clipped", name),
      iconButton(
        hidden ? "unseen" : "eye",
        `${hidden ? "Reveal" : "Hide"} ${name}`,
        () => change("hide", { names: [name], value: !hidden }),
        { class: hidden && "on" },
      ),
      iconButton("close", `Remove ${name}`, () => change("remove", { name })),
    );
  }

  return {
    leave() {
      stopTool();
      laying = null;
    },
    draw() {
      const { state, ruleset } = live;
      const condition = ([key, declared]) =>
        switchField(declared, state.conditions[key], (value) => change("conditions", { values: { [key]: value } }));
      const conditions = Object.entries(ruleset.conditions).map(condition);
      const kinds = Object.keys(LAID).map((kind) => [kind, kind === "minefield" ? "Mines" : capitalised(kind)]);
      patch(
        element,
        heading("The field"),
        group(
          "Smoke and mines",
          choice("Lay", kinds, laying?.kind, choose),
          laying && layingCard(),
          h("div", state.terrain.filter((item) => item.kind in LAID || item.hidden).map(laidRow)),
        ),
        conditions.length > 0 && group("Conditions", h("div", conditions)),
        state.playing && group("The turn", h("div", turnFields(live))),
      );
    },
  };
}
