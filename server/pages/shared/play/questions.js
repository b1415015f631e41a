// Questions to the server, asked while drawing: a screen says what it wants to know, and is redrawn when it is known.

import { post, Refusal } from "../api.js";

export class Questions {
  #slots = new Map();
  #onAnswer;

  constructor(onAnswer) {
    this.#onAnswer = onAnswer;
  }

  /**
   * Gives { answer, refusal, fresh, retry }, and asks again whenever the body or the edition has changed.
   * Meanwhile the last answer stands in, not fresh, but only if it was about the same subject. One request of a kind
   * is out at a time, so a drag sends no more than the server can answer.
   */
  ask(kind, body, edition, subject) {
    if (!this.#slots.has(kind)) this.#slots.set(kind, {});
    const slot = this.#slots.get(kind);
    const key = JSON.stringify([body, edition]);
    const fresh = slot.known?.key === key;
    if (!fresh && !slot.waiting) this.#send(kind, slot, body, { key, subject });
    const known = fresh || slot.known?.subject === subject ? slot.known : null;
    const retry = () => {
      slot.known = null;
      this.#onAnswer();
    };
    return { answer: known?.answer ?? null, refusal: known?.refusal ?? null, fresh, retry };
  }

  /** Drops every answer, and stops waiting for requests that may have gone down with a connection. */
  forget() {
    this.#slots.clear();
  }

  async #send(kind, slot, body, about) {
    slot.waiting = true;
    try {
      slot.known = { ...about, answer: await post(`/ask/${kind}`, body) };
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      slot.known = { ...about, refusal };
    }
    slot.waiting = false;
    this.#onAnswer();
  }
}
