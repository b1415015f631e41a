// Keeps the projector on the moment that this page shows, for as long as it is switched on.

import { post, url } from "../shared/api.js";
import { attempt } from "../shared/controls.js";

export class Projection {
  on = false;

  #reel;
  #onChange;
  #shown = null;
  #sending = false;

  constructor(reel, onChange) {
    this.#reel = reel;
    this.#onChange = onChange;
    addEventListener("pagehide", () => {
      if (!this.on) return;
      [this.on, this.#shown] = [false, null];
      const headers = { "Content-Type": "application/json" };
      fetch(url("/projector/clear"), {
        method: "POST",
        headers,
        body: "{}",
        keepalive: true,
      }).catch(() => {});
    });
  }

  toggle() {
    this.on = !this.on;
    this.#onChange();
  }

  /** Call it on every change. Requests go one at a time, so that the last to arrive is the newest. */
  async follow() {
    const number = this.on ? (this.#reel.step?.last ?? null) : null;
    if (this.#sending || number === this.#shown) return;
    this.#sending = true;
    const sent = number === null ? post("/projector/clear") : post("/projector/show", { kind: "replay", number });
    const refused = (await attempt(sent)) === undefined;
    this.#shown = refused ? null : number;
    this.#sending = false;
    if (refused) this.on = false;
    this.#onChange();
  }
}
