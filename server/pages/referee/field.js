// The turn, the light and weather, and smoke and mines.

import { choice, dropDown, iconButton, field as row, switchField } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { draftFields, draftOf, LAID, laidName, layKeys } from "../shared/play/laying.js";
import { swatch } from "../shared/terrain.js";
import { group, heading, hideButton } from "./parts.js";
import { change } from "./requests.js";
import { turnFields } from "./turn.js";

export const field = { id: "field", label: "Field", icon: "cloud", mount };

function mount(element, desk) {
  const { live, map } = desk;
  let laying = null;
  let stopTool = () => {};

  function choose(kind) {
    stopTool();
    const unit = live.state.display_unit;
    const tap = ({ point }) => change("lay", layKeys(laying, point, unit));
    laying = kind === laying?.kind ? null : draftOf(kind, unit);
    stopTool = laying ? map.use({ picks: false, tap }) : () => {};
    desk.redraw();
  }

  function layingCard() {
    const owners = [[null, "Only you"], ...live.state.sides.map((side) => [side, side])];
    const own = (side) => {
      laying.side = side;
      desk.redraw();
    };
    return h(
      ".doing",
      h("b", `Tap the map to lay ${laidName(laying.kind).toLowerCase()}.`),
      draftFields(laying, live, () => desk.redraw()),
      laying.hidden && row("Known to", null, dropDown("Known to", owners, laying.side, own)),
    );
  }

  function laidRow(item) {
    const { name, kind } = item;
    return h(
      ".roll",
      { key: name },
      swatch(kind),
      h("span.grow.clipped", name),
      hideButton([item], name),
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
      const kinds = Object.keys(LAID).map((kind) => [kind, laidName(kind)]);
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
