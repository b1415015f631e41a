// The pieces that every section of the referee's page is made of.

import { post, upload } from "../shared/api.js";
import { attempt, iconButton, toast } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";

const SURE_MS = 4000;

/** A change in play. A refusal is shown, and gives undefined. */
export function change(kind, keys = {}) {
  return attempt(post("/changes", { kind, ...keys }));
}

/** An edit of the game as it is set up. */
export async function edit(kind, keys = {}) {
  return withNotes(await attempt(post("/setup/edits", { kind, ...keys })));
}

export async function sendFile(what, file, query = {}) {
  return withNotes(await attempt(upload(`/setup/files/${what}`, file, { name: file.name, ...query })));
}

function withNotes(answer) {
  if (answer?.notes.length)
    toast(answer.notes.slice(0, 4).join(" ") + (answer.notes.length > 4 ? " \u2026" : ""), "warn");
  return answer;
}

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

export function withUnit(typed, unit) {
  return typed && /^[-+\d.,/ ]+$/.test(typed) ? `${typed} ${unit}` : typed;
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

export function fileButton(label, accept, take, attributes = {}) {
  const onchange = ({ currentTarget: input }) => {
    const [file] = input.files;
    input.value = "";
    if (file) take(file);
  };
  const input = h("input.unseen-file", { type: "file", accept, "aria-label": label, onchange });
  return h("label.button", attributes, icon("open"), label, input);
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

/** Lists of pieces, in order of first mention: [[side, [[unit, pieces]]]]. A side or unit may be null. */
export function bySideAndUnit(pieces) {
  return grouped(pieces, "side").map(([side, own]) => [side, grouped(own, "unit")]);
}

function grouped(pieces, key) {
  const values = [...new Set(pieces.map((piece) => piece[key]))];
  return values.map((value) => [value, pieces.filter((piece) => piece[key] === value)]);
}

export function namesOf(items) {
  return items.map((item) => item.name);
}

/** The heading of something opened from a list. */
export function subheading(title, back) {
  return h(".row.subheading", iconButton("back", "Back to the list", back), h("h2.grow.clipped", title));
}

export function storeyName(floor, floors) {
  return floor === floors ? "Roof" : floor ? `Floor ${floor}` : "Ground";
}
