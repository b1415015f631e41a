// Buttons, switches and passing messages.

import { Refusal } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { capitalised } from "./words.js";

const ANGLE_STEP_DEG = 15;
const AUTO = "auto";
const LONG_HELP_LETTERS = 40;
const MOST_SEGMENT_LETTERS = 36;
const TOAST_MS = 4000;

export function iconButton(name, label, onclick, attributes = {}) {
  return h("button.round", { type: "button", "aria-label": label, title: label, onclick, ...attributes }, icon(name));
}

/** A button that asks for a file. `input` holds the file input's attributes, such as `accept`. */
export function fileButton(symbol, label, take, input, look = null) {
  const onchange = ({ currentTarget: chooser }) => {
    const [file] = chooser.files;
    chooser.value = "";
    if (file) take(file);
  };
  const hidden = h("input", { type: "file", "aria-label": label, onchange, ...input });
  return h("label.button", { class: look }, symbol && icon(symbol), label, hidden);
}

/** One of a few. Choices are [value, label] pairs. The look is "segments", "chips" or "tabs". */
export function choice(label, choices, chosen, choose, look = "segments") {
  const button = ([value, text]) =>
    h("button", { type: "button", "aria-pressed": value === chosen, onclick: () => choose(value) }, text);
  return h("div", { class: look, role: "group", "aria-label": label }, choices.map(button));
}

export function dropDown(label, choices, chosen, choose) {
  const onchange = (event) => choose(choices[event.currentTarget.selectedIndex][0]);
  const value = String(choices.findIndex(([candidate]) => candidate === chosen));
  const options = choices.map(([, text], index) => h("option", { value: String(index) }, text));
  return h("select", { "aria-label": label, value, onchange }, options);
}

export function toggle(label, checked, set) {
  const onchange = (event) => set(event.currentTarget.checked);
  return h("input.toggle", { type: "checkbox", role: "switch", "aria-label": label, checked, onchange });
}

/** A number with buttons either side, since a phone's number pad has no minus. A value of null is blank. */
export function stepper(label, value, set, { minimum, maximum, step = 1, whole = false, blank = "" }) {
  const limited = (number) => Math.min(maximum, Math.max(minimum, Number(number.toFixed(whole ? 0 : 3))));
  const nudge = (by) => () => set(limited((value ?? 0) + by));
  const onchange = ({ currentTarget: input }) => {
    const typed = Number.isFinite(input.valueAsNumber) ? limited(input.valueAsNumber) : null;
    input.value = typed ?? "";
    set(typed);
  };
  const input = { type: "number", step: "any", "aria-label": label, placeholder: blank, value, onchange };
  return h(
    ".stepper",
    iconButton("minus", `${label}: less`, nudge(-step), { disabled: value !== null && value <= minimum }),
    h("input", { ...input, inputmode: minimum < 0 ? null : "decimal" }),
    iconButton("plus", `${label}: more`, nudge(step), { disabled: value !== null && value >= maximum }),
  );
}

/** Degrees that go round, with an arrow that points as they do on the map. They count from the bearing `fromDeg`. */
export function angleStepper(label, degrees, set, fromDeg = 0) {
  const limits = { minimum: -720, maximum: 720, step: ANGLE_STEP_DEG, whole: true };
  const turn = (value) => value !== null && set((value + 720) % 360);
  const compass = h("span.compass", { "--bearing": `${fromDeg + degrees}deg` }, icon("arrow"));
  return h(".row", compass, stepper(label, Math.round(degrees), turn, limits));
}

/** A row with a label, a line of help, and a control. */
export function field(label, help, control, attributes = {}) {
  return h(
    ".field",
    attributes,
    h(".label", { class: help?.length > LONG_HELP_LETTERS && "wordy" }, label, help && h("small", help)),
    control,
  );
}

/**
 * The row for any switch that a ruleset declares. `set` gets the new value, or null for "back to the default".
 * `names` are the pieces that a switch of the kind "pieces" may choose from.
 */
export function switchField(declared, given, set, names = []) {
  const unset = given === undefined || given === null || given === AUTO;
  const value = unset ? declared.default : given;
  return field(declared.label, declared.help, switchControl(declared, value, set, names), { key: declared.label });
}

function switchControl(declared, value, set, names) {
  const { label, kind, minimum, maximum } = declared;
  const auto = declared.default === null ? [[null, "Auto"]] : [];
  switch (kind) {
    case "flag":
      if (auto.length) return choice(label, [...auto, [false, "No"], [true, "Yes"]], value, set);
      return toggle(label, value, set);
    case "choice": {
      const choices = [...auto, ...declared.choices.map((word) => [word, capitalised(word)])];
      const spelt = declared.choices.find((word) => word.toLowerCase() === String(value).toLowerCase()) ?? null;
      const fits = choices.map(([, text]) => text).join(" ").length <= MOST_SEGMENT_LETTERS;
      return (fits ? choice : dropDown)(label, choices, spelt, set);
    }
    case "text": {
      const onchange = (event) => set(event.currentTarget.value || null);
      return h("input", { type: "text", maxlength: 200, "aria-label": label, value, onchange });
    }
    case "pieces":
      return severalOf(label, names, value ?? [], set);
    default: {
      const isAngle = minimum === 0 && maximum === 360;
      if (isAngle && !auto.length) return angleStepper(label, value, set);
      const step = isAngle ? ANGLE_STEP_DEG : 1;
      return stepper(label, value, set, { minimum, maximum, step, whole: kind === "integer", blank: "auto" });
    }
  }
}

function severalOf(label, names, chosen, set) {
  const button = (name) => {
    const next = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
    const onclick = () => set(next.length ? next : null);
    return h("button", { type: "button", "aria-pressed": chosen.includes(name), onclick }, name);
  };
  return h(".chips.wrapped", { role: "group", "aria-label": label }, names.map(button));
}

/** A boxed remark. The tone is "info", "good", "warn" or "bad". */
export function note(tone, ...content) {
  return h(".note", { class: tone }, (tone === "warn" || tone === "bad") && icon("warning"), h("div", content));
}

/** A message that goes by itself. A bad one stays longer. */
export function toast(message, tone = "info") {
  document.querySelector(".toast")?.remove();
  const box = h(".toast", { class: tone, role: tone === "bad" ? "alert" : "status" }, message);
  box.onclick = () => box.remove();
  document.body.append(box);
  setTimeout(() => box.remove(), TOAST_MS + (tone === "bad" ? 60 : 20) * message.length);
}

/** Awaits a request. A refusal is shown to the user until a later request succeeds, and gives undefined. */
export async function attempt(request) {
  const earlierRefusal = document.querySelector(".toast.bad");
  try {
    const answer = await request;
    earlierRefusal?.remove();
    return answer ?? null;
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    toast(refusal.message, "bad");
    return undefined;
  }
}
