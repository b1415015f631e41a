// Tells the server that this page is open, how large it is, and which picture it shows.

import { post, url } from "../shared/api.js";

const HEARTBEAT_MS = 4000;

export class Presence {
  name = crypto.getRandomValues(new Uint32Array(2)).join("-");
  /** The server's words, if it refused the last report. */
  refusal = null;

  #live;
  #facts;
  #queue = Promise.resolve();

  /** `facts` gives the rest of each report. */
  constructor(live, facts = () => ({})) {
    this.#live = live;
    this.#facts = facts;
    setInterval(() => this.report(), HEARTBEAT_MS);
    document.addEventListener("visibilitychange", () => (document.hidden ? this.#leave() : this.report()));
    addEventListener("pagehide", () => this.#leave());
    this.report();
  }

  /** Reports go one at a time, so that an old one cannot overtake a new. */
  report(more = {}) {
    this.#queue = this.#queue.then(async () => {
      if (document.hidden || ["stale", "revoked"].includes(this.#live.status)) return;
      try {
        await post("/projector/screen", { screen: this.name, ...this.#facts(), ...more });
        this.refusal = null;
      } catch (refusal) {
        this.refusal = refusal.message;
      }
    });
    return this.#queue;
  }

  #leave() {
    const body = JSON.stringify({ screen: this.name, leaving: true });
    navigator.sendBeacon(url("/projector/screen"), new Blob([body], { type: "application/json" }));
  }
}
