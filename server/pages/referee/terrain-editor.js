// One item of terrain: its size, height and floors, its doors and windows, and moving or turning it on the map.

import { angleStepper, choice, dropDown, field, note, stepper, switchField, toggle } from "../shared/controls.js";
import { h, s } from "../shared/dom.js";
import { area, handle } from "../shared/map/overlays.js";
import { bearing, bounds, contains, distance, lineData, pair, placeOf, ringsOf, step } from "../shared/map/plane.js";
import { isBuilt } from "../shared/terrain.js";
import { capitalised, count, storeyName } from "../shared/words.js";
import { nearestOpening, openingBadges } from "./openings.js";
import { buttons, group, lengthBox, subheading, textBox } from "./parts.js";
import { change, edit } from "./requests.js";
import { canReshape, Reshaping } from "./reshaping.js";
import { ridgeFields, tagSketch, topFields } from "./tops.js";

const HANDLE_OUT_PX = 34;
const WALL_REACH_PX = 28;
const DRAGS = [
  ["whole", "Move or turn"],
  ["corners", "Reshape"],
];
const DRAG_HINTS = {
  whole: "Drag it on the map to move it, or its handle to turn it.",
  corners: "Drag a corner of its foot, or a small dot to add one. Tap a corner to choose it.",
};
const WALL_TOOLS = [
  ["door", "Door"],
  ["window", "Window"],
  ["slit", "Slit"],
  ["wall_up", "Wall up"],
];

/** A tool for the map, with a panel. `open(name)` goes to another item, and `open(null)` back to the list. */
export class TerrainEditor {
  picks = false;

  #desk;
  #name;
  #newName = null;
  #open;
  #wallTool = null;
  #reshaping = null;
  #floor = 0;

  constructor(desk, name, open) {
    this.#desk = desk;
    this.#name = name;
    this.#open = open;
  }

  get #item() {
    const called = (name) => this.#desk.live.state.terrain.find((item) => item.name === name);
    if (!called(this.#name) && called(this.#newName)) this.#name = this.#newName;
    return called(this.#name);
  }

  tap(touch) {
    const { point, terrain } = touch;
    const item = this.#item;
    if (item && !item.pose) return change("place", { name: item.name, to_mm: point });
    if (this.#reshaping) return this.#reshaping.tap(touch);
    if (item?.form === "shell" && this.#wallTool) return this.#tapWall(item, point);
    if (terrain?.name !== item?.name) this.#open(terrain?.name);
  }

  drag(touch) {
    const { point, near } = touch;
    const item = this.#item;
    if (!item?.pose || this.#wallTool) return null;
    if (this.#reshaping) return this.#reshaping.drag(touch);
    const [centre, facing] = [placeOf(item.pose), item.pose.facing_deg];
    const turning = near(this.#handlePlace(item));
    const { left, right, bottom, top } = bounds(ringsOf(item.polygons).flat());
    const onIt =
      contains(item.polygons, point) || (point[0] > left && point[0] < right && point[1] > bottom && point[1] < top);
    if (!turning && !onIt) return null;
    const placeFor = (end) =>
      turning
        ? { to_mm: centre, facing_deg: Math.round(facing + bearing(centre, end) - bearing(centre, point)) }
        : { to_mm: centre.map((mm, axis) => Math.round(mm + end[axis] - point[axis])), facing_deg: facing };
    const ghost = (nodes) => this.#desk.map.draw("ghost", nodes, { over: true });
    return {
      move(end) {
        const { to_mm: to, facing_deg: turned } = placeFor(end);
        const transform = `translate(${pair(to)}) rotate(${turned - facing}) translate(${pair(centre.map((mm) => -mm))})`;
        ghost(s("g", { transform }, area(item.polygons, ["sketched"])));
      },
      end: (end) => change("place", { name: item.name, ...placeFor(end) }).then(() => ghost(null)),
      cancel: () => ghost(null),
    };
  }

  clear() {
    if (this.#wallTool || this.#reshaping) this.#desk.map.fit();
    this.#desk.map.draw("editing", null, { over: true });
  }

  panel() {
    const item = this.#item;
    const written = this.#desk.setup.game.terrain?.find(({ name }) => name === this.#name);
    const back = () => this.#open(null);
    this.#floor = Math.min(this.#floor, (item?.floors ?? 1) - 1);
    if (!item || !canReshape(item)) this.#reshaping = null;
    this.#desk.map.draw("editing", item?.pose && this.#overlay(item), { over: true });
    if (!item || !written) return [subheading(this.#name, back), h("p.muted", "It is not in the game just now.")];
    const rename = (name) => {
      this.#newName = name?.replace(/\s+/g, " ");
      this.#set("name")(name);
    };
    const remove = async () => (await edit("remove", { names: [item.name] })) && back();
    const where = item.tag
      ? `Show tag ${item.tag} to the camera, or tap the map where it stands.`
      : "Tap the map where it stands.";
    return [
      subheading(item.name, back),
      item.pose ? this.#shapeControls(item) : note("info", where),
      h("div", field("Name", null, textBox("Name", item.name, rename)), this.#sizeFields(item, written)),
      item.form === "shell" && item.pose && this.#openingsGroup(item),
      group("More", h("div", this.#kindFields(item), this.#switchFields(item))),
      h("button.danger", { onclick: remove }, "Remove it"),
    ];
  }

  /** Doors, windows and corners are worked on close up, one kind at a time. */
  #takeTool(item, { wallTool = null, reshaping = null }) {
    [this.#wallTool, this.#reshaping] = [wallTool, reshaping];
    if (wallTool || reshaping) this.#desk.map.closeUp(ringsOf(item.polygons).flat());
    else this.#desk.map.fit();
    this.#desk.redraw();
  }

  #shapeControls(item) {
    const reshaping = this.#reshaping;
    const choose = (wanted) =>
      this.#takeTool(item, { reshaping: wanted === "corners" ? new Reshaping(this.#desk, () => this.#item) : null });
    const tool = reshaping ? "corners" : this.#wallTool ? null : "whole";
    const remove = { disabled: !reshaping?.canRemoveCorner, onclick: () => reshaping.removeCorner() };
    return h(
      ".stack",
      canReshape(item) && choice("What a drag moves", DRAGS, tool, choose),
      h("small", DRAG_HINTS[tool] ?? "The outline is its foot."),
      reshaping && h("button.small", remove, "Remove the corner"),
    );
  }

  #set(key) {
    return (value) => edit("edit", { names: [this.#name], values: { [key]: value } });
  }

  #sizeFields(item, written) {
    const { terrain_kinds: kinds, terrain_tags: tags } = this.#desk.setup;
    const edge = (axis, label) => {
      const set = (typed) =>
        typed && this.#set("size")(written.size.map((old, index) => (index === axis ? typed : old)));
      return lengthBox(label, written.size[axis], set, "mm");
    };
    const setPitched = (pitched) => edit("roof", { name: item.name, pitched });
    const set = (key) => (value) =>
      key === "eaves" && value === null ? edit("roof", { name: item.name, usual_eaves: true }) : this.#set(key)(value);
    return [
      written.size && field("Size", null, h(".row", edge(0, "Length"), "\u00d7", edge(1, "Width"))),
      topFields(kinds[item.kind], { values: written, pitched: item.eaves_mm !== null }, set, setPitched),
      ridgeFields(item, tags[item.name]),
      item.form === "shell" &&
        field(
          "Floors",
          null,
          stepper("Floors", item.floors, this.#set("floors"), { minimum: 1, maximum: 20, whole: true }),
        ),
    ];
  }

  #kindFields(item) {
    const kinds = this.#desk.setup.terrain_kinds;
    const named = (words) => words.map((word) => [word, capitalised(word)]);
    const built = Object.values(kinds).filter(({ form }) => isBuilt(form));
    const materials = new Set([item.material, ...built.map(({ material }) => material)]);
    const setKind = (kind) => edit("edit", { names: [item.name], values: { kind, state: null } });
    const turn = (facing_deg) => change("place", { name: item.name, facing_deg });
    return [
      item.pose && field("Facing", null, angleStepper("Facing", item.pose.facing_deg, turn)),
      field("Kind", null, dropDown("Kind", named(Object.keys(kinds)), item.kind, setKind)),
      isBuilt(item.form) &&
        field("Made of", null, dropDown("Made of", named([...materials].sort()), item.material, this.#set("material"))),
    ];
  }

  #switchFields(item) {
    const names = [item.name];
    const switches = Object.entries(this.#desk.live.ruleset.terrain_state[item.kind] ?? {});
    const tagHelp = item.tag ? `Number ${item.tag}, lying as on the map` : "With one, the camera finds it next time too";
    return [
      switches.map(([key, declared]) =>
        switchField(declared, item.state[key], (value) => change("switch", { names, values: { [key]: value } })),
      ),
      field(
        "Carries a tag",
        tagHelp,
        toggle("Carries a tag", item.tag !== null, (on) => this.#set("tag")(on ? "next" : null)),
      ),
      field(
        "Hidden",
        "Players do not see it",
        toggle("Hidden", item.hidden, (value) => change("hide", { names, value })),
      ),
    ];
  }

  #openingsGroup(item) {
    const floors = Array.from({ length: item.floors }, (_, floor) => [floor, storeyName(floor, item.floors)]);
    const here = item.openings.filter(({ floor }) => floor === this.#floor);
    const chooseTool = (tool) => this.#takeTool(item, { wallTool: tool === this.#wallTool ? null : tool });
    const chooseFloor = (floor) => {
      this.#floor = floor;
      this.#desk.redraw();
    };
    const tally = ["door", "window", "slit"].map((kind) =>
      count(here.filter((opening) => opening.kind === kind).length, kind),
    );
    const hint =
      this.#wallTool === "wall_up" ? " Tap one to take it away." : this.#wallTool ? " Tap a wall to add one." : "";
    return group(
      "Doors and windows",
      item.floors > 1 && choice("Floor", floors, this.#floor, chooseFloor, "chips"),
      choice("What a tap does", WALL_TOOLS, this.#wallTool, chooseTool),
      h("small", `${capitalised(tally.join(", "))}.${hint}`),
      buttons(
        h("button.small", { onclick: () => this.#set("openings")(null) }, "The usual ones"),
        h("button.small", { onclick: () => this.#set("openings")([]) }, "None at all"),
      ),
    );
  }

  #tapWall(item, point) {
    const reachMm = WALL_REACH_PX / this.#desk.map.view.pxPerMm;
    if (this.#wallTool !== "wall_up") {
      const { left, right, bottom, top, centre } = bounds(ringsOf(item.polygons).flat());
      const near = distance(point, centre) < Math.hypot(right - left, top - bottom) / 2 + reachMm;
      return near && edit("opening", { name: item.name, opening: this.#wallTool, at_mm: point, floor: this.#floor });
    }
    const opening = nearestOpening(item, this.#floor, point, reachMm);
    return opening !== null && edit("wall_up", { name: item.name, opening });
  }

  #handlePlace({ pose, polygons }) {
    const reachMm = Math.max(
      ...ringsOf(polygons)
        .flat()
        .map((corner) => distance(corner, placeOf(pose))),
    );
    return step(placeOf(pose), pose.facing_deg, reachMm + HANDLE_OUT_PX / this.#desk.map.view.pxPerMm);
  }

  #overlay(item) {
    if (this.#reshaping) return this.#reshaping.overlay();
    const knob = this.#handlePlace(item);
    const turning = [s("path.sketched.line", { d: lineData([placeOf(item.pose), knob]) }), handle(knob)];
    const tag = this.#desk.setup.terrain_tags[item.name];
    const marks = this.#wallTool ? openingBadges(item, this.#floor) : [turning, tag && tagSketch(item, tag)];
    return [area(item.polygons, ["sketched"]), marks];
  }
}
