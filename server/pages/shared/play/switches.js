// A piece's state: every switch that the book declares, for one piece or its whole unit.

import { choice, field, switchField, toggle } from "../controls.js";
import { h } from "../dom.js";
import { applies, unitOf } from "./parts.js";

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
      return switchField(declared, piece.state[key], (value) =>
        play.change("switch", { names, values: { [key]: value } }),
      );
    });
}

function fate(play, piece, pieces) {
  const names = pieces.map(({ name }) => name);
  const set = (kind) => (value) => play.change(kind, { names: piece.casualty ? [piece.name] : names, value });
  const mayHide = piece.hidden || play.state.you.powers || !play.state.playing;
  const casualty = field("Casualty", null, toggle("Casualty", piece.casualty, set("casualty")));
  const hidden = field("Hidden", "Other sides do not see it.", toggle("Hidden", piece.hidden, set("hide")));
  return [casualty, mayHide && hidden];
}
