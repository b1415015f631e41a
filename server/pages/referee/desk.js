// Holds the referee's page together: which section is open, what is on the stage, and redrawing.

import { get } from "../shared/api.js";
import { attempt } from "../shared/controls.js";
import { h, part, patch } from "../shared/dom.js";
import { undoButtons } from "../shared/history.js";
import { icon } from "../shared/icons.js";
import { TableMap } from "../shared/map/map.js";
import { photoButton } from "../shared/photo.js";
import { mountPicture } from "../shared/picture.js";
import { Play } from "../shared/play/play.js";
import { CameraView } from "./camera-view.js";
import { Prompts } from "./prompts.js";
import { firstPlace, MODES, PLAY } from "./sections.js";
import { sizeDoubtCard } from "./size-doubt.js";
import { topBar } from "./top-bar.js";

/**
 * A section is { id, label, icon, mount(element, desk) }. `mount` runs once, and may return `enter`, `leave` and `draw`.
 * One that says `usesSetup` is drawn only once `desk.setup` holds the answer of GET /setup.
 */
export class Desk {
  setup = null;
  mode = "setup";

  #section = null;
  #mounted = new Map();
  #camera;
  #prompts;
  #setupAt = null;

  constructor(live) {
    this.live = live;
    this.map = new TableMap(part("map"));
    this.map.show(live.state);
    const playPanel = this.#panelFor(PLAY);
    this.play = new Play(playPanel, live, this.map);
    this.#mounted.set(PLAY, { element: playPanel });
    mountPicture(this.map, live);
    part("tools").append(photoButton(live), undoButtons(live));
    this.#camera = new CameraView(part("camera"), live);
    this.#prompts = new Prompts(this);
    addEventListener("hashchange", () => this.#followAddress());
    this.#followAddress();
  }

  isOpen(id) {
    return this.#section.id === id;
  }

  /** After every change of the game. */
  update() {
    this.map.show(this.live.state);
    const wanted = this.#section.usesSetup || !this.setup;
    if (wanted && this.#setupAt !== this.live.state.log_length) this.refreshSetup();
    this.redraw();
  }

  async refreshSetup() {
    const asked = this.live.state.log_length;
    this.#setupAt = asked;
    const setup = await attempt(get("/setup"));
    if (asked !== this.#setupAt && this.setup) return;
    if (setup) this.setup = setup;
    else this.#setupAt = null;
    this.redraw();
  }

  /** Opens a section, in the present mode if that has it. */
  go(id, wantedMode = this.mode) {
    const mode = [wantedMode, "setup", "play"].find((name) => MODES[name].some((section) => section.id === id));
    const section = MODES[mode].find((candidate) => candidate.id === id);
    this.mode = mode;
    if (location.hash !== `#${mode}/${id}`)
      history[this.#section ? "pushState" : "replaceState"](null, "", `#${mode}/${id}`);
    if (section !== this.#section) this.#open(section);
    this.update();
  }

  redraw() {
    const section = this.#section;
    Object.assign(document.body.dataset, {
      mode: this.mode,
      section: section.id,
      watched: Boolean(this.live.state.camera.name),
    });
    patch(part("top"), topBar(this));
    patch(part("rail"), this.#rail());
    patch(part("prompts"), sizeDoubtCard(this.live.state), this.#prompts.cards());
    patch(part("onward"), this.#onward());
    if (this.setup || !section.usesSetup) this.#mounted.get(section).draw?.();
    this.#camera.update();
  }

  /** Puts the camera's own view in place of the map. */
  showCamera(shown) {
    this.#stage(shown ? "camera" : "map");
  }

  /** Puts anything else in place of the map. */
  cover(...nodes) {
    patch(part("cover"), nodes);
    this.#stage("cover");
  }

  #stage(wanted) {
    for (const id of ["map", "camera", "cover"]) part(id).hidden = id !== wanted;
    document.body.dataset.stage = wanted;
  }

  #followAddress() {
    const [mode, id] = location.hash.slice(1).split("/");
    const known = Object.hasOwn(MODES, mode) && MODES[mode].some((section) => section.id === id);
    this.go(...(known ? [id, mode] : firstPlace(this.live.state)));
  }

  #open(section) {
    this.#mounted.get(this.#section)?.leave?.();
    this.#section = section;
    this.#stage("map");
    if (section.usesSetup) this.play.home();
    if (!this.#mounted.has(section)) {
      const element = this.#panelFor(section);
      this.#mounted.set(section, { element, ...section.mount(element, this) });
    }
    for (const [other, { element }] of this.#mounted) element.hidden = other !== section;
    this.#mounted.get(section).enter?.();
  }

  #panelFor(section) {
    const element = h("section", { class: section === PLAY ? "play-slot" : "sheet", "aria-label": section.label });
    part("sections").append(element);
    return element;
  }

  #rail() {
    const { state } = this.live;
    const stop = (section) => {
      const done = this.mode === "setup" && section.isDone?.(state);
      const attributes = {
        "aria-current": section === this.#section ? "page" : null,
        onclick: () => this.go(section.id),
      };
      return h("button", attributes, icon(section.icon), h("span", section.label), done && h("i.done", icon("check")));
    };
    const [id, label, symbol, mode] =
      this.mode === "setup" ? ["play", "To the table", "target", "play"] : ["game", "Set-up", "sliders", "setup"];
    return [
      MODES[this.mode].map(stop),
      h("button.other", { onclick: () => this.go(id, mode) }, icon(symbol), h("span", label)),
    ];
  }

  #onward() {
    const steps = MODES.setup;
    const index = this.mode === "setup" ? steps.indexOf(this.#section) : -1;
    if (index < 1) return null;
    const [before, next] = [steps[index - 1], steps[index + 1]];
    return [
      h("button.quiet", { onclick: () => this.go(before.id) }, icon("back"), "Back"),
      h("small.grow", `${index} of ${steps.length - 1}`),
      next
        ? h("button.primary", { onclick: () => this.go(next.id) }, `Next: ${next.label}`, icon("forward"))
        : h("button.primary", { onclick: () => this.go("play", "play") }, "To the table", icon("forward")),
    ];
  }
}
