// Scenery, deployment areas and objectives, drawn on the map or over the camera's picture.

import { choice, field, iconButton, note, stepper } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { recall, remember } from "../shared/remembered.js";
import { sideMark } from "../shared/sides.js";
import { describeTerrain, swatch } from "../shared/terrain.js";
import { capitalised } from "../shared/words.js";
import { Drawing, SHAPES, usualShape } from "./drawing.js";
import { buttons, group, heading, subheading } from "./parts.js";
import { edit } from "./requests.js";
import { TerrainEditor } from "./terrain-editor.js";
import { topFields } from "./tops.js";

const LAID_IN_PLAY = ["smoke", "minefield"];
const TRACINGS = [
  ["top", "Its top"],
  ["foot", "Its foot"],
];

export const terrain = {
  id: "terrain",
  label: "Terrain",
  icon: "tree",
  usesSetup: true,
  isDone: (state) => state.terrain.length > 0,
  mount: (element, desk) => new TerrainSection(element, desk).asSection(),
};

const isTraceable = (camera) => camera.picture && camera.calibration !== null;

class TerrainSection {
  #element;
  #desk;
  #stopTool = () => {};
  #drawing = null;
  #editor = null;
  /** What is being drawn: { values, pitched, traced } for terrain, or { area, side, name } for an area. */
  #wanted = null;
  #pictureBefore = false;

  constructor(element, desk) {
    this.#element = element;
    this.#desk = desk;
  }

  asSection() {
    const onKey = (event) => this.#onKey(event);
    return {
      enter: () => {
        this.#pictureBefore = recall("picture", false);
        remember("picture", true);
        addEventListener("keydown", onKey);
        this.#browse();
      },
      leave: () => {
        remember("picture", this.#pictureBefore);
        removeEventListener("keydown", onKey);
        this.#take(null);
      },
      draw: () => this.#draw(),
    };
  }

  #take(tool) {
    this.#stopTool();
    this.#drawing?.clear();
    this.#editor?.clear();
    this.#drawing = tool instanceof Drawing ? tool : null;
    this.#editor = tool instanceof TerrainEditor ? tool : null;
    this.#stopTool = tool ? this.#desk.map.use(tool) : () => {};
    this.#element.scrollTop = 0;
    if (tool) this.#desk.redraw();
  }

  #browse() {
    this.#take({ picks: false, tap: ({ terrain: item }) => item && this.#edit(item.name) });
  }

  #edit(name) {
    this.#take(new TerrainEditor(this.#desk, name, (other) => (other ? this.#edit(other) : this.#browse())));
  }

  #startTerrain(kind) {
    const { form } = this.#desk.setup.terrain_kinds[kind];
    this.#wanted = { values: { kind }, pitched: kind === "building", traced: "top" };
    if (form === "ground") this.#wanted.values.profile = "dome";
    this.#take(new Drawing(this.#desk, usualShape(kind, form), (shape) => this.#addTerrain(shape)));
  }

  #startArea(area, side) {
    this.#wanted = { area, side };
    const add = async (shape) => {
      const added = shape.outline_mm && (await edit("area", { ...this.#wanted, ...shape }));
      if (added) this.#browse();
      return added;
    };
    this.#take(new Drawing(this.#desk, area === "objective" ? "oval" : "box", add));
  }

  async #addTerrain(shape, more = {}) {
    const { values, pitched, traced } = this.#wanted;
    const answer = await edit("terrain", {
      values: { ...values, eaves: pitched ? values.eaves : undefined, ...more },
      pitched,
      ...shape,
      traced: this.#isOverPicture() ? traced : null,
    });
    return answer?.added[0];
  }

  #isOverPicture() {
    return this.#desk.map.element.classList.contains("over-picture");
  }

  #onKey(event) {
    if (event.target.matches("input, select")) return;
    if (event.key === "Escape") this.#browse();
    else if (event.key === "Backspace") this.#drawing?.takeBackCorner();
    else if (event.key === "Enter" && !event.target.matches("button")) this.#drawing?.finish();
  }

  #draw() {
    if (this.#editor) patch(this.#element, this.#editor.panel());
    else if (this.#drawing) patch(this.#element, this.#wanted.area ? this.#areaPanel() : this.#drawingPanel());
    else patch(this.#element, this.#palette());
  }

  #palette() {
    const { setup, live } = this.#desk;
    const { sides, areas, camera } = live.state;
    const kind = (name) => h("button", { onclick: () => this.#startTerrain(name) }, swatch(name), capitalised(name));
    const deployment = (side) =>
      h(
        "button",
        { onclick: () => this.#startArea("deployment", side) },
        side && sideMark(sides, side),
        side ? `${side} deploys` : "Deployment",
      );
    const areaRow = ({ name, side }) =>
      h(
        ".item",
        sideMark(sides, side),
        h(".grow", name),
        iconButton("close", `Remove ${name}`, () => edit("remove_area", { name }), { class: "quiet" }),
      );
    const lead = isTraceable(camera)
      ? "Choose a kind, and trace it on the picture."
      : "Choose a kind, and draw it. With a camera or a photo, you can trace it.";
    return [
      heading("Terrain", lead),
      h(
        ".palette",
        Object.keys(setup.terrain_kinds)
          .filter((name) => !LAID_IN_PLAY.includes(name))
          .map(kind),
      ),
      this.#list("On the table", live.state.terrain),
      group(
        "Areas and objectives",
        areas.length > 0 && h(".list", areas.map(areaRow)),
        buttons(
          (sides.length ? sides : [null]).map(deployment),
          h("button", { onclick: () => this.#startArea("objective", null) }, icon("flag"), "Objective"),
        ),
      ),
    ];
  }

  #list(title, items) {
    const row = (item) =>
      h(
        "button.item",
        { onclick: () => this.#edit(item.name) },
        swatch(item.kind),
        h(".grow", item.name, h("small", describeTerrain(item))),
        icon("forward"),
      );
    return items.length > 0 && group(title, h(".list", items.map(row)));
  }

  #shapeControls(shapes, hint = "") {
    const drawing = this.#drawing;
    return [
      choice(
        "Shape",
        shapes.map((shape) => [shape, SHAPES[shape][0]]),
        drawing.shape,
        (shape) => drawing.choose(shape),
      ),
      note("info", SHAPES[drawing.shape][1], hint),
      drawing.corners.length > 0 &&
        buttons(
          h(
            "button.strong",
            { disabled: !drawing.canFinish, onclick: () => drawing.finish() },
            icon("check"),
            "Finish",
          ),
          h("button", { onclick: () => drawing.takeBackCorner() }, "Take back a corner"),
        ),
    ];
  }

  #drawingPanel() {
    const wanted = this.#wanted;
    const { values } = wanted;
    const kind = this.#desk.setup.terrain_kinds[values.kind];
    const { form } = kind;
    const setter = (target, key) => (value) => {
      if (value === null) delete target[key];
      else target[key] = value;
      this.#desk.redraw();
    };
    const addTagged = async () => {
      const name = await this.#addTerrain({}, { tag: "next" });
      if (name) this.#edit(name);
    };
    const isDome = values.profile === "dome";
    const leans = isTraceable(this.#desk.live.state.camera) && !["dug", "flat"].includes(form) && !isDome;
    const byDragging = ["box", "oval"].includes(this.#drawing.shape);
    return [
      subheading(`Draw: ${values.kind}`, () => this.#browse()),
      h(
        "div",
        topFields(kind, wanted, (key) => setter(values, key), setter(wanted, "pitched")),
        form === "shell" &&
          field(
            "Floors",
            null,
            stepper("Floors", values.floors ?? 1, setter(values, "floors"), { minimum: 1, maximum: 20, whole: true }),
          ),
        leans &&
          field(
            "I am tracing",
            wanted.pitched
              ? "The top is the corners of the roof, at the eaves."
              : "A top leans outward in the picture. We put that right.",
            choice("I am tracing", TRACINGS, wanted.traced, setter(wanted, "traced")),
          ),
      ),
      this.#shapeControls(Object.keys(SHAPES), [
        byDragging && " Or tap, for one of the usual size.",
        isDome && " Follow its foot, where the slope meets the ground.",
        wanted.pitched && " The ridge will run the long way. To turn it, open the house below.",
      ]),
      this.#list(
        "Drawn so far",
        this.#desk.live.state.terrain.filter((item) => item.kind === values.kind),
      ),
      h("button.quiet.small", { onclick: addTagged }, icon("tag"), "Or give it a tag, and let the camera place it"),
    ];
  }

  #areaPanel() {
    const wanted = this.#wanted;
    const oninput = (event) => {
      wanted.name = event.currentTarget.value.trim() || null;
    };
    return [
      subheading(wanted.area === "objective" ? "Draw an objective" : "Draw a deployment area", () => this.#browse()),
      h("input", {
        type: "text",
        "aria-label": "Name",
        placeholder: "A name, if you like",
        maxlength: 80,
        value: wanted.name,
        oninput,
      }),
      this.#shapeControls(["box", "oval", "outline"]),
    ];
  }
}
