// A piece's state: every switch that the book declares, for one piece or its whole unit.

import { choice, field, switchField, toggle } from "../controls.js";
import { h } from "../dom.js";
import { applies, oneOf, unitOf, weaponName } from "./parts.js";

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
            fate(play, piece, pieces),
          ),
        ],
      };
    },
  };
}

/** Shows the values of `piece`, and sets them on each of `pieces` that has such a switch. */
export function stateFields(play, piece, pieces = [piece], weapons = []) {
  return Object.entries(play.book.state)
    .filter(([, declared]) => applies(play, declared, piece, weapons))
    .map(([key, declared]) => {
      const names = pieces.filter((other) => applies(play, declared, other, [])).map(({ name }) => name);
      const change = (value) => ({ kind: "switch", names, values: { [key]: value } });
      return switchField(declared, ...play.setting(`${piece.name}/${key}`, piece.state[key], change));
    });
}

/** The weapon in hand is the one that a piece fires unless told otherwise, as when its whole unit fires. */
function weaponField(play, piece, pieces, weapons) {
  if (weapons.length < 2) return null;
  const change = (weapon) => {
    const names = pieces.filter((other) => other === piece || other.weapons.includes(weapon)).map(({ name }) => name);
    for (const name of names) play.weapons.delete(name);
    return { kind: "weapon", names, weapon };
  };
  const choices = weapons.map((id) => [id, weaponName(play, id)]);
  return field(
    "In hand",
    null,
    oneOf("In hand", choices, ...play.setting(`weapon: ${piece.name}`, weapons[0], change)),
  );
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
