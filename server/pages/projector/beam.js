// Shows the server's picture pixel for pixel, and black whenever that picture might be wrong.

import { url } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { Crosses } from "./crosses.js";
import { connectionTrouble } from "./notice.js";
import { Presence } from "./presence.js";

const RETRY_MS = 1000;
const PATIENCE_MS = 8000;

export class Beam {
  #live;
  #notice;
  #presence;
  #canvas;
  #shown = null;
  #fetching = false;

  constructor(element, live, notice) {
    this.#live = live;
    this.#notice = notice;
    const crosses = new Crosses(live);
    this.#canvas = h("canvas", { role: "img", "aria-label": "The projection", onpointerdown: (e) => crosses.grab(e) });
    this.#presence = new Presence(live, () => ({ window_px: windowPx(), shown: this.#shown }));
    element.append(this.#canvas);
    addEventListener("keydown", (event) => crosses.press(event));
    addEventListener("resize", () => {
      this.update();
      this.#presence.report().then(() => this.update());
    });
  }

  update() {
    const projector = this.#live.state?.projector;
    if (!projector) return;
    const calibrating = this.#mayShow && (projector.progress !== null || projector.crosses !== null);
    const rival = !projector.simulated && projector.screen && projector.screen !== this.#presence.name;
    const trouble = connectionTrouble(this.#live) ?? this.#presence.refusal;
    document.body.classList.toggle("dragging", Boolean(projector.crosses));
    document.body.classList.toggle("aiming", Boolean(!trouble && !calibrating && !rival && projector.trouble));
    this.#notice.silence(calibrating);
    if (trouble) this.#notice.say(trouble);
    else if (rival) {
      const claim = () => this.#presence.report({ claim: true });
      this.#notice.say("Another window is the projector.", ["Use this one", claim]);
    } else this.#notice.say(projector.connected && projector.window_px && !calibrating ? projector.trouble : null);
    if (!this.#mayShow || !projector.picture) this.#show(null, null);
    else if (projector.picture !== this.#shown) this.#fetch();
  }

  // The demo's picture is for its simulated projector, and is shown here at any size as a likeness.
  get #mayShow() {
    const { simulated, screen, window_px: size } = this.#live.state.projector;
    const isOurs = screen === this.#presence.name && String(size) === String(windowPx());
    return this.#live.status === "live" && (simulated || isOurs);
  }

  async #fetch() {
    if (this.#fetching) return;
    this.#fetching = true;
    const wanted = this.#live.state.projector.picture;
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), PATIENCE_MS);
    try {
      const response = await fetch(url("/projector/picture"), { signal: giveUp.signal });
      const bitmap = response.status === 200 ? await createImageBitmap(await response.blob()) : null;
      this.#show(this.#mayShow ? bitmap : null, response.headers.get("X-Edition"));
      bitmap?.close();
    } catch {
      this.#show(null, null);
    }
    clearTimeout(timer);
    this.#fetching = false;
    if (this.#live.state.projector.picture === wanted) setTimeout(() => this.update(), RETRY_MS);
    else this.update();
  }

  #show(bitmap, edition) {
    if (!bitmap && this.#shown === null) return;
    Object.assign(this.#canvas, { width: bitmap?.width ?? 1, height: bitmap?.height ?? 1 });
    if (bitmap) this.#canvas.getContext("2d").drawImage(bitmap, 0, 0);
    this.#shown = bitmap ? edition : null;
    this.#canvas.dataset.edition = this.#shown ?? "";
    this.#presence.report();
  }
}

function windowPx() {
  return [innerWidth, innerHeight].map((length) => Math.max(1, Math.round(length * devicePixelRatio)));
}
