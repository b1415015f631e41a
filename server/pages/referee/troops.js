// The roll call: hiding and revealing, casualties, and placing by hand, for a piece or a whole unit.

import { iconButton } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { sideMark } from "../shared/sides.js";
import { doubtAbout } from "../shared/sightings.js";
import { bySideAndUnit, heading, hideButton } from "./parts.js";
import { Placer } from "./placing.js";
import { change } from "./requests.js";

export const troops = { id: "troops", label: "Troops", icon: "flag", mount };

function mount(element, desk) {
  const { live } = desk;
  const placer = new Placer(desk);
  let stopTool = () => {};

  function placeButton(pieces, who) {
    return iconButton("hand", `Place ${who} by hand`, () => placer.start(pieces), { disabled: !pieces.length });
  }

  function row(piece) {
    const { name, casualty, hidden, pose } = piece;
    const doubt = doubtAbout(live, name, { photoTold: true });
    const remark = casualty ? "Casualty" : !pose ? "Off the table" : hidden ? "Hidden" : doubt;
    const fall = () => change("casualty", { names: [name], value: !casualty });
    return h(
      ".roll",
      { key: name, class: casualty && "fallen" },
      h("span.grow.clipped", name),
      h("span.pill", { class: casualty ? "bad" : doubt && remark === doubt && "warn", hidden: !remark }, remark),
      iconButton("close", casualty ? `Bring ${name} back` : `${name} is a casualty`, fall, { class: casualty && "on" }),
      placeButton([piece], name),
      hideButton([piece], name),
    );
  }

  function unitBlock(side, [unit, members]) {
    const standing = members.filter((piece) => !piece.casualty);
    const name = unit ?? side ?? "No unit";
    return h(
      ".unit",
      h(
        ".roll.head",
        sideMark(live.state.sides, side),
        h("b.grow.clipped", name),
        h("small", `${standing.length} of ${members.length}`),
        placeButton(standing, `all of ${name}`),
        hideButton(standing.length ? standing : members, `all of ${name}`),
      ),
      members.map(row),
    );
  }

  return {
    enter() {
      stopTool = desk.map.use({ tap: ({ piece }) => piece && placer.start([piece]) });
    },
    leave() {
      placer.stop();
      stopTool();
    },
    draw() {
      const key = (symbol, text) => h("span.row", icon(symbol), text);
      patch(
        element,
        placer.card(),
        heading("Troops", "Other sides know nothing of a hidden piece. You are told when it could be spotted."),
        h("small.row.symbols", key("close", "Casualty"), key("hand", "Place by hand"), key("eye", "Hide or reveal")),
        bySideAndUnit(live.state.pieces).map(([side, units]) => units.map((unit) => unitBlock(side, unit))),
      );
    },
  };
}
