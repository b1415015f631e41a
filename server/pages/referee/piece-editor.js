// Editing one piece, or a whole unit or side at once.

import { choice, dropDown, field, stepper, switchField } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { count, namesOf } from "../shared/words.js";
import { group, lengthBox, subheading, textBox } from "./parts.js";
import { change, edit } from "./requests.js";

const SWITCHES_SHOWN = 6;
const SHAPE_WORD = /oval|rectangle|round/i;
const LONG_SHAPES = [
  ["rectangle", "Rectangle"],
  ["oval", "Oval"],
];

const byName = (rows) =>
  Object.entries(rows)
    .map(([id, { name }]) => [id, name])
    .sort(([, a], [, b]) => a.localeCompare(b));

export function vehicleChoices(ruleset) {
  return [[null, "On foot"], ...byName(ruleset.vehicles)];
}

export function weaponsField(ruleset, carried, set) {
  const chip = (id) => {
    const name = ruleset.weapons[id]?.name ?? id;
    const onclick = () => set(carried.filter((other) => other !== id));
    return h("button", { type: "button", "aria-label": `Take away ${name}`, onclick }, name, icon("close"));
  };
  const others = byName(ruleset.weapons).filter(([id]) => !carried.includes(id));
  const adding = dropDown(
    "Add a weapon",
    [[null, "Add a weapon\u2026"], ...others],
    null,
    (id) => id && set([...carried, id]),
  );
  return field("Weapons", null, [adding, carried.length > 0 && h(".chips.wrapped.full", carried.map(chip))]);
}

/** `whole` is "piece", "unit" or "side". A group shows a value only where all its pieces agree. */
export class PieceEditor {
  #desk;
  #names;
  #newName = null;
  #whole;
  #close;

  constructor(desk, names, whole, close) {
    this.#desk = desk;
    this.#names = names;
    this.#whole = whole;
    this.#close = close;
  }

  holds(name) {
    return this.#names.includes(name);
  }

  panel() {
    const { live } = this.#desk;
    if (this.#whole === "piece" && !live.piece(this.#names[0]) && live.piece(this.#newName))
      this.#names = [this.#newName];
    const pieces = this.#names.map((name) => live.piece(name)).filter(Boolean);
    if (!pieces.length) return [subheading(this.#names[0], this.#close), h("p.muted", "Not in the game just now.")];
    const title = pieces[0][this.#whole === "piece" ? "name" : this.#whole] ?? `No ${this.#whole}`;
    const remove = async () => (await edit("remove", { names: namesOf(pieces) })) && this.#close();
    return [
      subheading(title, this.#close),
      pieces.length > 1 && h("small", `Changes here are made to all ${pieces.length} pieces.`),
      h("div", this.#whoFields(pieces)),
      group("The model", h("div", this.#modelFields(pieces)), this.#fixingFields()),
      this.#whole !== "side" && this.#stateGroup(pieces),
      h(
        "button.danger",
        { onclick: remove },
        pieces.length > 1 ? `Remove ${count(pieces.length, "piece")}` : "Remove it",
      ),
    ];
  }

  #set(key) {
    return (value) => edit("edit", { names: this.#names, values: { [key]: value } });
  }

  /** The value as a game file has it. */
  #written(key) {
    const entries = (this.#desk.setup.game.piece ?? []).filter(({ name }) => this.holds(name));
    const values = new Set(entries.map((entry) => [entry[key]].flat().join(" x ")));
    return values.size === 1 ? [...values][0] : null;
  }

  #text(key, label) {
    return field(label, null, textBox(label, this.#written(key), this.#set(key)));
  }

  #length(key, label, help, usual) {
    return field(label, help, lengthBox(label, this.#written(key), this.#set(key), "mm", usual));
  }

  /** The shape can be typed with the size, as in "60x35 oval", or chosen once there are two lengths. */
  #baseFields(pieces) {
    const resize = (typed) => {
      const shape = typed?.match(SHAPE_WORD)?.[0].toLowerCase();
      const base = typed?.replace(SHAPE_WORD, "").trim().replace(/\d$/, "$& mm") || null;
      const values = shape ? { base_shape: shape, ...(base && { base }) } : { base };
      edit("edit", { names: this.#names, values });
    };
    const box = textBox("Base", this.#written("base"), resize, { class: "length", placeholder: "25 mm" });
    const shapes = new Set(pieces.map(({ base }) => base.shape));
    const agreed = shapes.size === 1 ? [...shapes][0] : null;
    return [
      field("Base", "Or 60 x 35 mm", box, { class: "roomy" }),
      !shapes.has("round") && field("Shape", null, choice("Shape", LONG_SHAPES, agreed, this.#set("base_shape"))),
    ];
  }

  #whoFields([piece]) {
    if (this.#whole !== "piece")
      return [this.#whole === "unit" && this.#text("unit", "Unit"), this.#text("side", "Side")];
    const { ruleset } = this.#desk.live;
    const rename = (name) => {
      this.#newName = name?.replace(/\s+/g, " ");
      this.#set("name")(name);
    };
    const vehicles = vehicleChoices(ruleset);
    return [
      field("Name", null, textBox("Name", piece.name, rename)),
      this.#text("unit", "Unit"),
      this.#text("side", "Side"),
      field(
        "Tag",
        "Blank for none",
        textBox("Tag", piece.tag, this.#set("tag"), { class: "length", inputmode: "numeric" }),
      ),
      vehicles.length > 1 && field("Vehicle", null, dropDown("Vehicle", vehicles, piece.vehicle, this.#set("vehicle"))),
      weaponsField(ruleset, piece.weapons, this.#set("weapons")),
    ];
  }

  #modelFields(pieces) {
    const [piece] = pieces;
    const figures = stepper("Figures", piece.figures, this.#set("figures"), { minimum: 1, maximum: 1000, whole: true });
    return [
      this.#baseFields(pieces),
      this.#length("height", "Height", "Standing", "30 mm"),
      this.#whole === "piece" && !piece.vehicle && field("Figures", "On this one base", figures),
    ];
  }

  #fixingFields() {
    return h(
      "details",
      h("summary", "Where its tag lies"),
      this.#length("tag_behind", "Behind the middle", "Blank for the usual tab", "On a tab"),
      this.#length("tag_left", "To the left", "Less than 0 for the right", "0 mm"),
      this.#length("tag_height", "Above the ground", "As on a vehicle's deck", "0 mm"),
      this.#length("tag_size", "Its own size", null, `${this.#desk.setup.tag_size_mm} mm`),
    );
  }

  #stateGroup(pieces) {
    const fields = this.#stateFields(pieces).filter(Boolean);
    const rest = fields.splice(SWITCHES_SHOWN);
    return group("State", h("div", fields), rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest));
  }

  #stateFields(pieces) {
    return Object.entries(this.#desk.live.ruleset.state).map(([key, declared]) => {
      const able = pieces.filter((piece) => ["any", piece.vehicle ? "vehicle" : "figure"].includes(declared.of));
      const agreed = new Set(able.map((piece) => piece.state[key])).size === 1 ? able[0].state[key] : null;
      return (
        able.length > 0 &&
        switchField(declared, agreed, (value) => change("switch", { names: namesOf(able), values: { [key]: value } }))
      );
    });
  }
}
