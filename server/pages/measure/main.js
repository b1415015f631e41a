// Quick measure: a sheet of marks, the table's size, one photo, and two taps.

import "../shared/theme.js";
import { get, pageUrl, Refusal, upload } from "../shared/api.js";
import { followBackButton } from "../shared/back.js";
import { mountCameraBanner } from "../shared/banner.js";
import { note } from "../shared/controls.js";
import { h, part, patch } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { recall, remember } from "../shared/remembered.js";
import { withUnit } from "../shared/words.js";
import { Measuring } from "./measuring.js";
import { steps, tableFrom } from "./steps.js";

/**
 * `table` is { width, depth, unit }, with the edges as they were typed. Once the marks have questioned them, it also
 * has `settled`: how that was answered, and for which size.
 */
const page = { table: null, reading: false, refusal: null, sizeQuestion: null, redraw, takePhoto, settleSize };
let choices = null;
let measuring = null;
/** The last photo, and the table for which it was read, if it was. */
let last = null;

const followDepth = followBackButton(
  () => Number(!part("work").hidden),
  () => show("steps"),
);

function typedSize() {
  const { width, depth, unit } = page.table;
  return { width: withUnit(width, unit), depth: withUnit(depth, unit) };
}

/** An answer about the size holds only for as long as the size stays. */
function tableQuery() {
  const { settled } = page.table;
  return { ...typedSize(), ...(settled?.size === JSON.stringify(typedSize()) && settled.answer) };
}

async function takePhoto(file) {
  const query = tableQuery();
  last = { file, readFor: null };
  Object.assign(page, { reading: true, refusal: null, sizeQuestion: null });
  redraw();
  try {
    const photo = await upload("/measure/photos", file, query);
    if (photo.size_question) {
      page.sizeQuestion = { ...photo.size_question, typed: query };
    } else {
      last.readFor = JSON.stringify(query);
      remember("measure-table", { ...page.table, whenGameWas: gameSize() });
      measuring ??= new Measuring(part("photo"), part("reading"), choices);
      show("work");
      measuring.start(photo, page.table.unit, file);
    }
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    page.refusal = refusal.message;
  }
  page.reading = false;
  redraw();
  document.querySelector("#steps .note")?.scrollIntoView({ block: "center" });
}

function settleSize(size, answer) {
  Object.assign(page.table, size);
  page.table.settled = { size: JSON.stringify(typedSize()), answer };
  takePhoto(last.file);
}

function showLastPhoto() {
  if (last.readFor === JSON.stringify(tableQuery())) show("work");
  else takePhoto(last.file);
}

function gameSize() {
  return `${choices.width_mm} ${choices.depth_mm}`;
}

function show(wanted) {
  for (const id of ["steps", "work"]) part(id).hidden = id !== wanted;
  followDepth();
  redraw();
}

function redraw() {
  const working = !part("work").hidden;
  patch(
    part("top"),
    h("a.button.round.quiet", { href: pageUrl(""), "aria-label": "Back to the game" }, icon("back")),
    h("h1.grow", "Quick measure"),
    working && h("button", { onclick: () => show("steps") }, icon("camera"), "New photo"),
    !working && last && h("button", { disabled: page.reading, onclick: showLastPhoto }, "Last photo"),
  );
  if (page.table) patch(part("steps"), steps(page));
}

mountCameraBanner(part("camera-banner"));
redraw();
try {
  choices = await get("/measure");
  const earlier = recall("measure-table", null);
  page.table = earlier?.whenGameWas === gameSize() ? earlier : tableFrom(choices);
  redraw();
} catch (refusal) {
  if (!(refusal instanceof Refusal)) throw refusal;
  patch(part("steps"), note("warn", refusal.message));
}
