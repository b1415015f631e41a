// With a photo: two feet, a weapon, and what the book makes of them.

import { get, post, Refusal, url } from "../shared/api.js";
import { attempt, dropDown, field, note, stepper } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { recall, remember } from "../shared/remembered.js";
import { capitalised } from "../shared/words.js";
import { Loupe } from "./loupe.js";
import { PhotoView } from "./photo-view.js";
import { rangeWords, reading, remarks } from "./reading.js";

const NAMES = ["Shooter", "Target"];
const USUAL_BASE_MM = 25;
const ROUGH_TAP_MM = 8;
const HEIGHTS_MM = { minimum: 0, maximum: 2000, step: 25 };

export class Measuring {
  #books;
  #view;
  #loupes;
  #parts = { answer: h(".answer", { "aria-live": "polite" }), rest: h(".stack") };
  #photo = null;
  #file = null;
  #unit = "in";
  #flat = false;
  #givingHeights = false;
  #feet = [null, null];
  #book = null;
  #wanted;
  #outcome = {};
  #asking = false;

  constructor(photoElement, panel, choices) {
    this.#books = choices.rulesets;
    this.#wanted = {
      ruleset: choices.ruleset,
      weapon: null,
      scale: null,
      base_mm: recall("measure-base", USUAL_BASE_MM),
    };
    this.#view = new PhotoView(photoElement, (index, point, doubtPx) => this.#put(index, point, doubtPx));
    this.#loupes = NAMES.map(
      (name, index) => new Loupe(name, index, (point, doubtPx) => this.#put(index, point, doubtPx)),
    );
    panel.append(
      this.#parts.answer,
      h(
        ".loupes",
        this.#loupes.map((loupe) => loupe.element),
      ),
      this.#parts.rest,
    );
    this.#chooseBook(choices.ruleset);
  }

  get #address() {
    return url(`/measure/photos/${this.#photo.id}`);
  }

  /** The same file, read again for another size of table, keeps its taps. */
  start(photo, unit, file) {
    if (file !== this.#file) [this.#feet, this.#flat] = [[null, null], false];
    [this.#photo, this.#unit, this.#file, this.#outcome] = [photo, unit, file, {}];
    this.#view.open(photo, this.#address);
    this.#ask();
  }

  #clear() {
    [this.#feet, this.#outcome] = [[null, null], {}];
    this.#draw();
  }

  /** A first tap is the shooter, and every later one a new target. */
  #put(given, point, doubtPx) {
    const index = given ?? (this.#feet[0] ? 1 : 0);
    const at = point.map((px, axis) => Math.max(0, Math.min(this.#photo.size_px[axis], px)));
    const heightMm = given === null ? (this.#flat ? 0 : null) : this.#feet[index].height_mm;
    if (given === null) this.#givingHeights = false;
    this.#feet[index] = { at_px: at, doubt_px: doubtPx, height_mm: heightMm };
    this.#ask();
  }

  async #chooseBook(ruleset) {
    const book = await attempt(get(`/measure/rulesets/${encodeURIComponent(ruleset)}`));
    if (!book) return this.#draw();
    const last = recall(`measure-weapon ${ruleset}`, null);
    this.#book = book;
    Object.assign(this.#wanted, { ruleset, scale: null, weapon: last in book.weapons ? last : book.usual_weapon });
    this.#ask();
  }

  #question() {
    const [shooter, target] = this.#feet;
    return shooter && target && this.#book ? JSON.stringify({ ...this.#wanted, shooter, target }) : null;
  }

  /** One request at a time, until the answer is to the question as it now stands. */
  async #ask() {
    this.#draw();
    if (this.#asking) return;
    this.#asking = true;
    while (this.#question() && this.#question() !== this.#outcome.question) {
      const [question, photo] = [this.#question(), this.#photo];
      const outcome = await post(`/measure/photos/${photo.id}`, JSON.parse(question)).then(
        (answer) => ({ answer }),
        (refusal) => (refusal instanceof Refusal ? { refusal: refusal.message } : Promise.reject(refusal)),
      );
      if (photo === this.#photo && this.#question()) this.#outcome = { question, ...outcome };
      this.#draw();
    }
    this.#asking = false;
  }

  #draw() {
    if (!this.#photo) return;
    const { answer, refusal, question } = this.#outcome;
    const roughly = this.#feet.some((foot) => foot?.doubt_px > ROUGH_TAP_MM * this.#photo.px_per_mm);
    const fresh = question === this.#question();
    this.#view.show({ feet: this.#feet, bands: answer?.bands ?? [], label: answer && fresh && rangeWords(answer) });
    this.#loupes.forEach((loupe, index) => {
      loupe.show(this.#photo, this.#address, this.#feet[index], this.#wanted.base_mm);
    });
    this.#parts.answer.setAttribute("aria-busy", Boolean(answer) && !fresh);
    const heights = this.#feet.every(Boolean) && h(".heights", this.#heights());
    if (refusal) patch(this.#parts.answer, note("bad", refusal), heights);
    else patch(this.#parts.answer, answer ? reading(answer, this.#unit, heights, roughly) : this.#prompt());
    patch(
      this.#parts.rest,
      h(".stack", this.#controls(), answer && remarks(answer)),
      this.#more(),
      this.#photo.warnings.map((text) => note("info", text)),
    );
  }

  #prompt() {
    const [who, hint] = this.#feet[0]
      ? ["Now tap the target's feet", "Slide a magnifier until its cross is on the middle of the base."]
      : ["Tap the shooter's feet", "The middle of the base, not the head. Pinch or scroll to look closer."];
    return h(".asking", h("h2", who), h("p.muted", hint));
  }

  #set(key, keptAs = null) {
    return (value) => {
      this.#wanted[key] = value;
      if (keptAs) remember(keptAs, value);
      this.#ask();
    };
  }

  #controls() {
    if (!this.#book) return null;
    const { ruleset, weapon } = this.#wanted;
    const weapons = Object.entries(this.#book.weapons).map(([id, name]) => [id, capitalised(name)]);
    weapons.sort(([, a], [, b]) => a.localeCompare(b));
    return [
      h(
        ".row.arms",
        dropDown("Weapon", weapons, weapon, this.#set("weapon", `measure-weapon ${ruleset}`)),
        h("button", { disabled: !this.#feet[0], onclick: () => this.#clear() }, "New shooter"),
      ),
      dropDown(
        "Rules",
        this.#books.map(({ id, title }) => [id, title]),
        ruleset,
        (id) => this.#chooseBook(id),
      ),
    ];
  }

  /** A photo cannot show how high a man stands, so the error is wide until somebody says. */
  #heights() {
    const level = (flat, givingHeights) => () => {
      for (const foot of this.#feet) foot.height_mm ??= 0;
      [this.#flat, this.#givingHeights] = [flat, givingHeights];
      this.#ask();
    };
    if (this.#feet.some((foot) => foot.height_mm === null)) {
      return h(
        ".stack",
        h("b", "Is either on a hill or an upper floor?"),
        h(
          ".row",
          h("button.grow", { onclick: level(false, false) }, "No"),
          h("button.grow", { onclick: level(false, true) }, "Yes"),
          h("button.grow", { onclick: level(true, false) }, "No hills here"),
        ),
      );
    }
    if (!this.#givingHeights && this.#feet.every((foot) => foot.height_mm === 0)) {
      return h("button.quiet", { onclick: level(false, true) }, "Both on the table. Change");
    }
    return this.#feet.map((foot, index) => {
      const set = (heightMm) => {
        foot.height_mm = heightMm ?? 0;
        this.#ask();
      };
      const label = `${NAMES[index]}'s hill`;
      return field(label, "Its height in mm", stepper(label, foot.height_mm, set, HEIGHTS_MM));
    });
  }

  #more() {
    const setBase = (mm) => this.#set("base_mm", "measure-base")(mm ?? USUAL_BASE_MM);
    const onchange = (event) => this.#set("scale")(event.currentTarget.value.trim() || null);
    return h(
      "details",
      h("summary", "Bases and scale"),
      field(
        "Bases",
        "Across, in mm",
        stepper("Bases", this.#wanted.base_mm, setBase, { minimum: 1, maximum: 500, step: 5 }),
      ),
      field(
        "Scale",
        null,
        h("input", {
          type: "text",
          "aria-label": "Scale",
          maxlength: 40,
          placeholder: this.#book?.scale,
          value: this.#wanted.scale,
          onchange,
        }),
      ),
    );
  }
}
