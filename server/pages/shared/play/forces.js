// The first screen: whatever awaits the player, and every piece by side and unit.

import { get } from "../api.js";
import { note } from "../controls.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { distance, placeOf } from "../map/plane.js";
import { newestPhotoS } from "../sightings.js";
import { age } from "../words.js";
import { diceScreen } from "./dice.js";
import { kindsToLay, layScreen } from "./laying.js";
import { actionRow, inPhaseOrder, pieceRow, section, standing, weaponName } from "./parts.js";

const IN_PLACE_MM = 5;
const LOOK_BACK = 12;
const UNNEWSWORTHY = ["photo", "settled", "dice", "state_set", "conditions_set", "undo", "redo"];

export function forcesScreen(play) {
  let latest = { length: 0, text: null };

  /** The log's last line, so that a phone on the table shows what the other side has just done. */
  function lastLine() {
    if (latest.length !== play.state.log_length && play.live.status === "live") {
      const asked = { ...latest, length: play.state.log_length };
      latest = asked;
      const show = ({ entries }) => {
        const told = entries.filter(({ event, undone, refined }) => !undone && !refined && !UNNEWSWORTHY.includes(event));
        asked.text = told[told.length - 1]?.text;
        play.redraw();
      };
      get("/log", { limit: LOOK_BACK }).then(show, () => show({ entries: [] }));
    }
    return play.state.playing && h("p.latest", { title: latest.text }, latest.text ?? "…");
  }

  return {
    view: () => ({
      head: [h("h2", "Forces"), h("small.detail", hint(play))],
      body: [
        lastLine(),
        photoAge(play),
        putBack(play),
        declared(play),
        tableWarnings(play),
        units(play),
        tableActions(play),
      ],
    }),
  };
}

function hint({ state, mayAct }) {
  if (!state.pieces.length) return "No pieces yet. They will appear as the referee adds them.";
  const dragging = state.camera?.demo && mayAct ? " Drag a piece to move it." : "";
  return `Tap a shooter, then a target.${dragging}`;
}

function photoAge({ state, live }) {
  const takenS = newestPhotoS(state.camera);
  return takenS !== null && note("warn", `Placed from a photo taken ${age(live.nowS - takenS)} ago.`);
}

function putBack(play) {
  const entries = play.state.put_back;
  if (!entries.length) return null;
  const done = (names, text) =>
    play.mayAct && h("button", { disabled: play.busy, onclick: () => play.change("put_back", { names }) }, text);
  const row = (entry) =>
    h(
      ".item",
      { key: entry.name },
      h(".grow", entry.name, h("small", wayBack(play, entry))),
      done([entry.name], "It is back"),
    );
  const names = entries.map((entry) => entry.name);
  return section(
    "Put back",
    h("small", "Move each model to its dashed ring. The camera ticks it off, or you can."),
    h(".list", entries.map(row)),
    names.length > 1 && done(names, "They are all back"),
  );
}

function wayBack(play, { from, to }) {
  if (!to) return "Take it off the table.";
  if (!from) return `From mark 1: ${play.length(to.x_mm)} toward mark 2, ${play.length(to.y_mm)} toward mark 4.`;
  const awayMm = distance(placeOf(from), placeOf(to));
  if (awayMm > IN_PLACE_MM) return `Goes back ${play.length(awayMm)}.`;
  const turnDeg = Math.round(((to.facing_deg - from.facing_deg + 540) % 360) - 180);
  return `Turn it ${Math.abs(turnDeg)}° to its ${turnDeg > 0 ? "left" : "right"}.`;
}

function declared(play) {
  const row = ({ number, request, headline }) =>
    h(
      "button.item",
      { key: number, onclick: () => play.push(diceScreen(play, number, request)) },
      h(".grow", [request.actor, request.target].filter(Boolean).join(" → ") || headline, h("small", headline)),
      h("span.pill.good", play.book.actions[request.action]?.label),
    );
  return play.state.declared.length > 0 && section("Waiting for dice", h(".list", play.state.declared.map(row)));
}

function tableWarnings(play) {
  const texts = [...new Set(play.state.warnings.map(({ text }) => text))].map((text) => h("p", text));
  return texts.length > 0 && note("warn", texts);
}

function tableActions(play) {
  const ids = Object.keys(play.book.actions).filter((id) => play.book.actions[id].actor === "none");
  const row = (id) => actionRow(play, id, () => play.open({ action: id }));
  const rows = inPhaseOrder(play, ids).map(row);
  if (kindsToLay(play.state).length) {
    const words = h(".grow", play.state.you.powers ? "Lay smoke or mines" : "Lay mines");
    rows.push(h("button.item", { key: "laying", onclick: () => play.push(layScreen(play)) }, words, icon("forward")));
  }
  return rows.length > 0 && section("For the whole table", h(".list", rows));
}

function units(play) {
  const { pieces, you } = play.state;
  const groups = new Map();
  for (const piece of [...pieces].sort((a, b) => (b.side === you.side) - (a.side === you.side))) {
    const heading = [piece.side, piece.unit].filter(Boolean).join(" · ") || "No side";
    groups.set(heading, [...(groups.get(heading) ?? []), piece]);
  }
  const row = (piece) => {
    const vehicle = play.book.vehicles[piece.vehicle]?.name;
    const detail = vehicle ?? piece.weapons.map((id) => weaponName(play, id)).join(", ");
    return pieceRow(
      play,
      piece,
      detail || "Unarmed",
      () => play.select(piece.name),
      h("span.pills", standing(play, piece, { inList: true })),
    );
  };
  return [...groups].map(([heading, members]) => section(heading, h(".list", members.map(row))));
}
