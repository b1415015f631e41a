// Tags that the camera sees and the game does not list, asked about one at a time.

import { choice, dropDown, toast } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { badge } from "../shared/map/overlays.js";
import { distance, placeOf } from "../shared/map/plane.js";
import { LAID } from "../shared/play/laying.js";
import { group } from "./parts.js";
import { edit } from "./requests.js";

/** A tool for the map, where a tap chooses the tag. */
export class UnknownTags {
  picks = false;

  #desk;
  #wanted = 0;

  constructor(desk) {
    this.#desk = desk;
  }

  get #unknown() {
    return [...this.#desk.live.state.camera.unknown].sort((a, b) => a.tag - b.tag);
  }

  tap({ point, near }) {
    const away = ({ pose }) => distance(placeOf(pose), point);
    const [nearest] = this.#unknown.filter(({ pose }) => near(placeOf(pose))).sort((a, b) => away(a) - away(b));
    if (nearest) this.#choose(nearest.tag);
  }

  clear() {
    this.#desk.map.draw("unknown", null, { over: true });
  }

  group() {
    const unknown = this.#unknown;
    // Once a tag has its owner, the next number up is asked about.
    const asked = unknown.find(({ tag }) => tag >= this.#wanted) ?? unknown[0];
    const mark = (one) => badge(placeOf(one.pose), `${one.tag}?`, [one === asked ? "warn" : "faint"]);
    const marks = asked && [...unknown.filter((one) => one !== asked), asked].map(mark);
    this.#desk.map.draw("unknown", marks, { over: true });
    if (!asked) return null;
    const { tag } = asked;
    const numbers = unknown.map((one) => [one.tag, one.tag]);
    return group(
      "Unknown tags on the table",
      h(
        ".doing.stack",
        h("b", `Whose is tag ${tag}?`),
        dropDown(`Tag ${tag} belongs to`, this.#owners(tag), null, (request) => request && this.#give(tag, ...request)),
      ),
      unknown.length > 1 && [
        h("small", `There are ${unknown.length}. Tap another on the map, or here.`),
        choice("Unknown tags", numbers, tag, (other) => this.#choose(other), "chips wrapped tag-numbers"),
      ],
    );
  }

  #choose(tag) {
    this.#wanted = tag;
    this.#desk.redraw();
  }

  /** Each as [the edit that gives it the tag, its words]. Those still to be found come first. */
  #owners(tag) {
    const { pieces, terrain, sides } = this.#desk.live.state;
    const items = [...pieces, ...terrain];
    const known = ({ name, tag: old }) => [
      ["edit", { names: [name], values: { tag } }],
      old ? `${name} (has ${old})` : name,
    ];
    const recruit = (side) => [
      ["pieces", { values: { name: `Piece ${tag}`, tag, side } }],
      `A new piece${side ? ` for ${side}` : ""}`,
    ];
    const scenery = (kind) => [["terrain", { values: { kind, tag } }], `New terrain: ${kind}`];
    const kinds = Object.keys(this.#desk.setup.terrain_kinds).filter((kind) => !(kind in LAID));
    return [
      [null, "Choose\u2026"],
      ...(sides.length ? sides : [""]).map(recruit),
      ...items.filter((item) => !item.pose).map(known),
      ...items.filter((item) => item.pose).map(known),
      ...kinds.map(scenery),
    ];
  }

  async #give(tag, kind, keys) {
    if (!(await edit(kind, keys)) || this.#desk.live.state.camera.name) return;
    toast(`Tag ${tag} has its owner. Press Update table to see it on the map.`, "good");
  }
}
