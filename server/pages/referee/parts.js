// The pieces that every section of the referee's page is made of.

import { iconButton } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { namesOf, withUnit } from "../shared/words.js";
import { change } from "./requests.js";

const SURE_MS = 4000;

export function heading(title, lead) {
  return h(".heading", h("h2", title), lead && h("p.muted", lead));
}

export function group(title, ...children) {
  return h(".group", { key: title }, h("h3", title), children);
}

export function buttons(...children) {
  return h(".row.wrapped", children);
}

/** `set` gets the text when it is finished, or null for none. */
export function textBox(label, value, set, attributes = {}) {
  const onchange = (event) => set(event.currentTarget.value.trim() || null);
  return h("input", { type: "text", maxlength: 80, "aria-label": label, value, onchange, ...attributes });
}

/** A length as people write it: 72 in, 6 ft, 1.8 m. A bare number is in `unit`. */
export function lengthBox(label, value, set, unit, placeholder = "") {
  return textBox(label, value, (typed) => set(withUnit(typed, unit)), { class: "length", placeholder, maxlength: 40 });
}

/** A box whose text is kept in `draft[key]` as it is typed, for a form that is sent later. */
export function draftBox(label, draft, key, attributes = {}) {
  const oninput = (event) => {
    draft[key] = event.currentTarget.value;
  };
  return h("input", { type: "text", maxlength: 80, "aria-label": label, value: draft[key], oninput, ...attributes });
}

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(event.currentTarget);
  };
  return h("form.stack", { onsubmit }, children);
}

/** Opens in another tab, so that the game's page stays as it is. */
export function linkButton(symbol, label, href, attributes = {}) {
  return h("a.button", { href, target: "_blank", ...attributes }, icon(symbol), label);
}

export function downloadButton(label, href) {
  return h("a.button", { href, download: true }, icon("download"), label);
}

/** For what undo cannot take back: the first press only asks. */
export function carefulButton(label, question, act) {
  const onclick = ({ currentTarget: button }) => {
    if (button.dataset.asking) {
      delete button.dataset.asking;
      return act();
    }
    button.dataset.asking = "yes";
    setTimeout(() => delete button.dataset.asking, SURE_MS);
  };
  return h("button.danger.careful", { type: "button", key: label, onclick }, h("span", label), h("span", question));
}

/** Hides pieces or terrain, or reveals those of them that are hidden. */
export function hideButton(items, who) {
  const hidden = items.some((item) => item.hidden);
  const onclick = () =>
    change("hide", { names: namesOf(items.filter((item) => item.hidden === hidden)), value: !hidden });
  const label = `${hidden ? "Reveal" : "Hide"} ${who}`;
  return iconButton(hidden ? "unseen" : "eye", label, onclick, { class: hidden && "on" });
}

/** Lists of pieces, in order of first mention: [[side, [[unit, pieces]]]]. A side or unit may be null. */
export function bySideAndUnit(pieces) {
  return grouped(pieces, "side").map(([side, own]) => [side, grouped(own, "unit")]);
}

function grouped(pieces, key) {
  const values = [...new Set(pieces.map((piece) => piece[key]))];
  return values.map((value) => [value, pieces.filter((piece) => piece[key] === value)]);
}

/** The heading of something opened from a list. */
export function subheading(title, back) {
  return h(".row.subheading", iconButton("back", "Back to the list", back), h("h2.grow.clipped", title));
}
