// Putting pieces on the map by hand: on the ground, or in a building by floor and window, with no model there.

import { choice, dropDown, field, iconButton } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { area } from "../shared/map/overlays.js";
import { bearing, ringsOf, step } from "../shared/map/plane.js";
import { change, namesOf, storeyName } from "./parts.js";
import { nearestOpening, openingBadges } from "./terrain-editor.js";

const GAP_MM = 8;
const ABREAST = 6;
const OPENING_REACH_PX = 18;

export class Placer {
  #desk;
  #names = [];
  #buildingName = null;
  #floor = 0;
  #stopTool = () => {};

  constructor(desk) {
    this.#desk = desk;
  }

  get #building() {
    return this.#desk.live.state.terrain.find((item) => item.name === this.#buildingName && item.pose);
  }

  start(pieces) {
    this.stop();
    this.#names = namesOf(pieces);
    this.#stopTool = this.#desk.map.use({ picks: false, tap: ({ point }) => this.#tap(point) });
    this.#desk.redraw();
  }

  stop() {
    this.#stopTool();
    if (this.#buildingName) this.#desk.map.fit();
    [this.#names, this.#buildingName, this.#floor] = [[], null, 0];
    this.#desk.map.draw("placing", null, { over: true });
  }

  /** Null while nothing is being placed. */
  card() {
    if (!this.#names.length) return null;
    const { map, live } = this.#desk;
    const building = this.#building;
    map.draw("placing", building && [area(building.polygons, ["sketched"]), openingBadges(building, this.#floor)], { over: true });
    const buildings = live.state.terrain.filter((item) => item.form === "shell" && item.pose);
    const places = [[null, "In the open"], ...buildings.map(({ name }) => [name, name])];
    const levels = building && Array.from({ length: building.floors + building.roofed }, (_, floor) => [floor, storeyName(floor, building.floors)]);
    const who = this.#names.length > 1 ? `${this.#names.length} pieces` : this.#names[0];
    const hint = building ? `Tap a window, a door or the floor for ${this.#names[0]}.` : "Tap the map where they stand.";
    return h(
      ".doing",
      h(".row", h(".grow", h("b", `Placing ${who}`), h("p", hint)), iconButton("close", "Stop placing", () => this.#finish())),
      buildings.length > 0 && field("Where", null, dropDown("Where", places, this.#buildingName, (name) => this.#goInto(name, 0))),
      levels?.length > 1 && choice("Floor", levels, this.#floor, (floor) => this.#goInto(building.name, floor), "chips"),
    );
  }

  #goInto(name, floor) {
    [this.#buildingName, this.#floor] = [name, floor];
    if (this.#building) this.#desk.map.closeUp(ringsOf(this.#building.polygons).flat());
    else this.#desk.map.fit();
    this.#desk.redraw();
  }

  #finish() {
    this.stop();
    this.#desk.redraw();
  }

  async #tap(point) {
    const building = this.#building;
    if (!building) return this.#formUp(point);
    const opening = nearestOpening(building, this.#floor, point, OPENING_REACH_PX / this.#desk.map.view.pxPerMm);
    const place = opening === null ? { to_mm: point, floor: this.#floor } : { opening };
    const [name] = this.#names;
    if (!(await change("place", { name, building: building.name, ...place }))) return;
    this.#names = this.#names.filter((other) => other !== name);
    if (this.#names.length) this.#desk.redraw();
    else this.#finish();
  }

  /** In ranks about the point, facing the far edge of the table. */
  async #formUp(point) {
    const { live, map } = this.#desk;
    const pieces = this.#names.map((name) => live.piece(name)).filter(Boolean);
    const middle = map.view.tableMm.map((mm) => mm / 2);
    const facing = 90 * Math.round(bearing(...[point, middle].map(([x, y]) => [x / middle[0], y / middle[1]])) / 90);
    const [wideMm, longMm] = ["width_mm", "length_mm"].map((edge) => GAP_MM + Math.max(...pieces.map(({ base }) => base[edge])));
    const abreast = Math.min(ABREAST, pieces.length);
    this.#finish();
    for (const [index, { name, pose }] of pieces.entries()) {
      const along = step(point, facing - 90, ((index % abreast) - (abreast - 1) / 2) * wideMm);
      const to = step(along, facing + 180, Math.floor(index / abreast) * longMm);
      const onTable = to.map((mm, axis) => Math.max(0, Math.min(map.view.tableMm[axis], mm)));
      const turned = pieces.length > 1 || !pose ? { facing_deg: facing } : {};
      if (!(await change("place", { name, to_mm: onTable, ...turned }))) return;
    }
  }
}
