// What several screens show alike.

import { choice, dropDown, iconButton, note } from "../controls.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { sideMark } from "../sides.js";
import { doubtAbout } from "../sightings.js";
import { capitalised, levelName } from "../words.js";

const MOST_CHIPS = 8;

export function title(play, name, detail, ...buttons) {
  return h(
    ".row",
    h(".grow", h("h2.clipped", name), detail && h("small.detail", detail)),
    buttons,
    iconButton("close", "Close", () => play.home()),
  );
}

/** Who acts on whom, or where there is no target, who does what. */
export function parties(play, { action, actor, target }) {
  const party = (name) =>
    h("span.party", sideMark(play.state.sides, play.live.piece(name).side), h("span.clipped", name));
  const second = target
    ? party(target)
    : h("span.clipped", { class: actor && "muted" }, play.book.actions[action]?.label);
  return h("span.parties", actor && [party(actor), h("span.muted", target ? "→" : "·")], second);
}

export function backButton(play, text = "Back") {
  return h("button", { onclick: () => play.back() }, icon("back"), text);
}

/** The screen's main button. It is off while a change is being sent, so that a double tap counts once. */
export function mainButton(play, text, onclick, disabled = false) {
  return h("button.primary.grow", { onclick, disabled: disabled || play.busy }, text);
}

export function section(heading, ...content) {
  return h("section.part", { key: heading }, h("h3", heading), content);
}

/** A part that opens. Its content is built only while it is open, since a book may declare scores of switches. */
export function fold(play, id, summary, content) {
  const open = play.unfolded.has(id);
  const onclick = (event) => {
    event.preventDefault();
    if (!play.unfolded.delete(id)) play.unfolded.add(id);
    play.redraw();
  };
  return h("details", { key: id, open }, h("summary", { onclick }, summary), open && content());
}

export function warnings(texts = []) {
  return texts.map((text) => note("warn", text));
}

/** What stands in for an answer that has not come. */
export function waiting({ refusal, retry }) {
  if (!refusal) return h("p.muted.waiting", "Measuring…");
  return [note("bad", refusal.message), refusal.status !== 400 && h("button", { onclick: retry }, "Ask again")];
}

export function weaponName(play, id) {
  return play.book.weapons[id]?.name ?? id;
}

/** The ids of all the book's weapons that suit an action. */
export function suitedWeapons(play, { weapon_kinds: kinds }) {
  const { weapons } = play.book;
  return Object.keys(weapons).filter((id) => kinds.includes("any") || kinds.includes(weapons[id].kind));
}

/** Chips for a few choices, and a drop-down for many. */
export function oneOf(label, choices, chosen, choose) {
  return (choices.length > MOST_CHIPS ? dropDown : choice)(label, choices, chosen, choose, "chips");
}

export function pieceRow(play, piece, detail, onclick, ...trailing) {
  const words = h(".grow", piece.name, detail && h("small", detail));
  return h("button.item", { key: piece.name, onclick }, sideMark(play.state.sides, piece.side), words, trailing);
}

/** What is out of the ordinary about a piece, in a word or two each. */
export function standing(play, piece, { inList = false } = {}) {
  const doubt = !piece.casualty && doubtAbout(play.live, piece.name, { photoTold: inList });
  const posture = piece.state.posture;
  const raised = Object.keys(piece.state).filter((key) => piece.state[key] === true && !piece.casualty);
  return [
    piece.casualty && h("span.pill.bad", "Casualty"),
    !piece.pose && h("span.pill", "Off the table"),
    piece.hidden && h("span.pill", "Hidden"),
    !piece.casualty && piece.level && h("span.pill", { title: piece.level.building }, levelName(piece)),
    !piece.casualty && posture && posture !== "standing" && h("span.pill", capitalised(posture)),
    raised.slice(0, inList ? 1 : 2).map((key) => h("span.pill", play.book.state[key]?.label ?? key)),
    doubt && h("span.pill.warn", doubt),
  ];
}

export function areEnemies(one, other) {
  return one.name !== other.name && (one.side === null || one.side !== other.side);
}

/** The pieces of its unit that are not casualties, or itself alone. */
export function unitOf(play, piece) {
  const mate = (other) => other.side === piece.side && other.unit === piece.unit && !other.casualty;
  return piece.unit ? play.state.pieces.filter(mate) : [piece];
}

/** Whether a declared switch applies to this piece with any of these weapons. */
export function applies(play, declared, piece, weapons) {
  const fits = !piece || declared.of === "any" || declared.of === (piece.vehicle ? "vehicle" : "figure");
  const kinds = declared.weapon_kinds;
  const armed = weapons.some((id) => kinds.includes(play.book.weapons[id]?.kind));
  return fits && (!kinds.length || !weapons.length || armed);
}

/** Action ids, with those that the book puts first in this phase at the front. */
export function inPhaseOrder(play, ids) {
  const first = play.book.sequence.find((phase) => phase.name === play.state.phase)?.actions ?? [];
  return [...first.filter((id) => ids.includes(id)), ...ids.filter((id) => !first.includes(id))];
}

export function actionRow(play, id, onclick) {
  const { label, help } = play.book.actions[id];
  const words = h(".grow", label, help && h("small", help));
  return h("button.item", { key: id, "data-action": id, onclick }, words, icon("forward"));
}
