// A piece's state: every switch that the book declares, for one piece or its whole unit.

import { choice, field, switchField, toggle } from "../controls.js";
import { h } from "../dom.js";
import { applies, fold, oneOf, unitOf, weaponName } from "./parts.js";

const SHOWN_AT_ONCE = 10;

export function stateTab(play) {
  let wholeUnit = false;
  const choose = (chosen) => {
    wholeUnit = chosen;
    play.redraw();
  };
  return {
    view(piece, about) {
      const unit = unitOf(play, piece);
      const pieces = wholeUnit ? unit : [piece];
      const scopes = [
        [false, "This piece"],
        [true, `All ${unit.length} of ${piece.unit}`],
      ];
      const weapons = Object.keys(about.answer?.templates ?? {});
      return {
        marks: { selected: [piece.name], unit: pieces.map(({ name }) => name) },
        body: [
          unit.length > 1 && play.mayChange(piece) && choice("Change whom", scopes, wholeUnit, choose),
          h(
            "fieldset",
            { disabled: !play.mayChange(piece) },
            weaponField(play, piece, pieces, weapons),
            stateFields(play, piece, pieces, weapons),
          ),
          play.mayChange(piece) && h("div", fate(play, piece, pieces)),
        ],
      };
    },
  };
}

/** Shows the values of `piece`, and sets them on each of `pieces` that has such a switch. */
export function stateFields(play, piece, pieces = [piece], weapons = []) {
  const switches = Object.entries(play.book.state).filter(([, declared]) => applies(play, declared, piece, weapons));
  const row = ([key, declared]) => {
    const names = pieces.filter((other) => applies(play, declared, other, [])).map(({ name }) => name);
    const change = (value) => ({ kind: "switch", names, values: { [key]: value } });
    return switchField(declared, ...play.setting(`${piece.name}/${key}`, piece.state[key], change));
  };
  const rest = switches.slice(SHOWN_AT_ONCE);
  const inUse = rest.filter(([key, declared]) => key in piece.state && piece.state[key] !== declared.default);
  const summary = [
    `${rest.length} more`,
    h(
      "small",
      inUse.map(([, { label }]) => ` · ${label}`),
    ),
  ];
  return [
    switches.slice(0, SHOWN_AT_ONCE).map(row),
    rest.length > 0 && fold(play, "switches", summary, () => rest.map(row)),
  ];
}

/** The weapon in hand is the one that a piece fires unless told otherwise, as when its whole unit fires. */
function weaponField(play, piece, pieces, weapons) {
  if (weapons.length < 2) return null;
  const change = (weapon) => {
    const names = pieces.filter((other) => other === piece || other.weapons.includes(weapon)).map(({ name }) => name);
    for (const name of names) play.weapons.delete(name);
    return { kind: "weapon", names, weapon };
  };
  const inHand = piece.weapons[0] ?? weapons[0];
  const choices = [...weapons].sort().map((id) => [id, weaponName(play, id)]);
  return field("In hand", null, oneOf("In hand", choices, ...play.setting(`weapon: ${piece.name}`, inHand, change)));
}

function fate(play, piece, pieces) {
  const names = pieces.map(({ name }) => name);
  const setting = (kind, actual) =>
    play.setting(`${kind}: ${piece.name}`, actual, (value) => ({
      kind,
      names: piece.casualty ? [piece.name] : names,
      value,
    }));
  const mayHide = piece.hidden || play.state.you.powers || !play.state.playing;
  const casualty = field("Casualty", null, toggle("Casualty", ...setting("casualty", piece.casualty)));
  const hidden = field("Hidden", "Other sides do not see it.", toggle("Hidden", ...setting("hide", piece.hidden)));
  return [casualty, mayHide && hidden];
}
