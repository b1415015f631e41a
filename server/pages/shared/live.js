// The game as this role may know it, kept up to date over one event stream.

import { get, url } from "./api.js";

const SILENCE_MS = 12_000; // over two of the server's beats
const RETRY_MS = 1500;
const AGES_REFRESH_MS = 10_000;
const CATCH_UP_MS = 1500; // after waking, before the page owns up to being out of date

/**
 * `state` and `ruleset` are the answers of /state and /ruleset, and always belong together. Both are null at first.
 * `status` is "connecting", "live", "stale" or "revoked".
 */
export class Live {
  state = null;
  ruleset = null;
  status = "connecting";

  #listeners = new Set();
  #stream = null;
  #timer = null;
  #newest = null;
  #heardMs = Date.now();
  #clockAheadS = 0;

  constructor() {
    // A sleeping phone's stream dies without an error, and browsers allow only six connections to one host.
    document.addEventListener("visibilitychange", () => (document.hidden ? this.#close() : this.#wake()));
    addEventListener("pageshow", (event) => event.persisted && this.#wake());
    addEventListener("online", () => this.#wake());
    addEventListener("offline", () => this.#lose());
    setInterval(() => this.#refreshAges(), AGES_REFRESH_MS);
    this.#open(SILENCE_MS);
  }

  /** Calls the listener on every change of state or status, and at once if there is a state already. */
  subscribe(listener) {
    this.#listeners.add(listener);
    if (this.state) listener(this);
    return () => this.#listeners.delete(listener);
  }

  /** The server's clock, for the age of what the camera saw. */
  get nowS() {
    return Date.now() / 1000 + this.#clockAheadS;
  }

  get silentS() {
    return (Date.now() - this.#heardMs) / 1000;
  }

  /** Whether this role may change anything at all. */
  get mayAct() {
    return ["referee", "player"].includes(this.state?.you.role);
  }

  piece(name) {
    return this.state?.pieces.find((piece) => piece.name === name) ?? null;
  }

  // Pages say how long ago a piece was seen, and that must not stand still while nothing else changes.
  #refreshAges() {
    const ageing = Object.keys(this.state?.camera?.unseen ?? {}).length > 0;
    if (ageing && this.status === "live" && !document.hidden) this.#announce("live");
  }

  #wake() {
    this.#open(this.status === "live" ? CATCH_UP_MS : SILENCE_MS);
  }

  #open(patienceMs) {
    this.#close();
    if (this.status === "revoked") return;
    this.#stream = new EventSource(url("/stream"));
    this.#stream.addEventListener("state", (event) => this.#receive(JSON.parse(event.data)));
    this.#stream.addEventListener("beat", (event) => {
      this.#clockAheadS = JSON.parse(event.data).now_s - Date.now() / 1000;
      this.#hear();
    });
    this.#stream.addEventListener("revoked", () => this.#revoke());
    this.#stream.addEventListener("error", () => this.#fail());
    this.#timer = setTimeout(() => this.#lose(), patienceMs);
  }

  #close() {
    this.#stream?.close();
    this.#stream = null;
    clearTimeout(this.#timer);
  }

  #hear() {
    this.#heardMs = Date.now();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#lose(), SILENCE_MS);
  }

  async #receive(state) {
    // All that a page remembers goes by the numbers of the log, and those start again with another battle.
    if (this.state && state.battle !== this.state.battle) return location.reload();
    const stream = this.#stream;
    this.#hear();
    this.#newest = state;
    let ruleset = this.ruleset;
    if (state.ruleset !== this.state?.ruleset) {
      ruleset = await get("/ruleset").catch(() => null);
      if (state !== this.#newest || stream !== this.#stream) return;
      if (!ruleset) return this.#lose();
    }
    Object.assign(this, { state, ruleset });
    this.#announce("live");
  }

  // An event stream never says why it was refused, so a plain request finds out.
  #fail() {
    const refused = this.#stream.readyState === EventSource.CLOSED;
    this.#lose();
    if (refused && navigator.onLine) get("/state").catch((refusal) => refusal.status === 401 && this.#revoke());
  }

  #lose() {
    this.#close();
    if (this.status === "revoked") return;
    this.#timer = setTimeout(() => this.#open(SILENCE_MS), RETRY_MS);
    this.#announce("stale");
  }

  #revoke() {
    this.#close();
    this.#announce("revoked");
  }

  #announce(status) {
    this.status = status;
    for (const listener of this.#listeners) listener(this);
  }
}
