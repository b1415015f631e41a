// Putting pieces on the map by hand: on the ground, or in a building by floor and window, with no model there.

import { choice, dropDown, field, iconButton } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { area } from "../shared/map/overlays.js";
import { ringsOf } from "../shared/map/plane.js";
import { namesOf, storeyName } from "../shared/words.js";
import { nearestOpening, openingBadges } from "./openings.js";
import { change, edit } from "./requests.js";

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

  /** It keeps its place while there is nothing to place, so that what follows it is not drawn anew. */
  card() {
    if (!this.#names.length) return h("div", { hidden: true });
    const { map, live } = this.#desk;
    const building = this.#building;
    map.draw("placing", building && [area(building.polygons, ["sketched"]), openingBadges(building, this.#floor)], {
      over: true,
    });
    const buildings = live.state.terrain.filter((item) => item.form === "shell" && item.pose);
    const places = [[null, "In the open"], ...buildings.map(({ name }) => [name, name])];
    const levels =
      building &&
      Array.from({ length: building.floors + building.roofed }, (_, floor) => [
        floor,
        storeyName(floor, building.floors),
      ]);
    const who = this.#names.length > 1 ? `${this.#names.length} pieces` : this.#names[0];
    const hint = building
      ? `Tap a window, a door or the floor for ${this.#names[0]}.`
      : "Tap the map where they stand.";
    return h(
      ".doing",
      h(
        ".row",
        h(".grow", h("b", `Placing ${who}`), h("p", hint)),
        iconButton("close", "Stop placing", () => this.#finish()),
      ),
      buildings.length > 0 &&
        field(
          "Where",
          null,
          dropDown("Where", places, this.#buildingName, (name) => this.#goInto(name, 0)),
        ),
      levels?.length > 1 &&
        choice("Floor", levels, this.#floor, (floor) => this.#goInto(building.name, floor), "chips"),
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

  async #formUp(point) {
    if (await edit("deploy", { names: this.#names, at_mm: point })) this.#finish();
  }
}
