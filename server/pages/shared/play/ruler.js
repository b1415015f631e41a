// A free ruler, through any points and pieces.

import { iconButton, note } from "../controls.js";
import { h } from "../dom.js";
import { badge, handle, sightLine } from "../map/overlays.js";
import { between, placeOf } from "../map/plane.js";
import * as parts from "./parts.js";
import { projectButton } from "./projecting.js";

const MOST_POINTS = 50;
const ON_A_PIECE_PX = 12;

export function rulerButton(play) {
  return iconButton("ruler", "Ruler", () => (play.screen.ruler ? play.back() : play.push(rulerScreen(play))));
}

function rulerScreen(play) {
  /** Points, and names of pieces. */
  let stops = [];
  const set = (changed) => {
    stops = changed.slice(-MOST_POINTS);
    play.redraw();
  };
  const placeOfStop = (stop) => (typeof stop === "string" ? placeOf(play.live.piece(stop).pose) : stop);

  return {
    ruler: true,
    view() {
      stops = stops.filter((stop) => typeof stop !== "string" || play.live.piece(stop)?.pose);
      const points = stops.map(placeOfStop);
      const project = points.length > 1 && projectButton(play, { kind: "ruler", points });
      const head = parts.title(play, "Ruler", "Tap points or pieces. Drag a point to move it.", project);
      const foot = [parts.backButton(play), h("button.grow", { onclick: () => set([]) }, "Start again")];
      if (!play.state.you.may_measure) return { head, foot, body: note("info", "No measuring in this game.") };
      const asked = stops.length > 1 ? play.ask("ruler", { points: stops }, stops.length) : null;
      const leg = (to, index) => {
        const legMm = asked.answer?.legs_mm[index];
        const words = legMm !== undefined && badge(between(points[index], to, 0.5), play.length(legMm), [], 20);
        return [sightLine(points[index], to, "ruler"), words];
      };
      return { head, foot, body: asked && reading(asked, stops), over: [points.slice(1).map(leg), points.map(handle)] };
    },
    tap: ({ piece, point, near }) =>
      set([...stops, piece && near(placeOf(piece.pose), ON_A_PIECE_PX) ? piece.name : point]),
    drag({ near }) {
      const index = stops.map(placeOfStop).findIndex((point) => near(point));
      return index < 0 ? null : { move: (point) => set(stops.map((was, at) => (at === index ? point : was))) };
    },
  };
}

function reading(asked, stops) {
  if (!asked.answer) return parts.waiting(asked);
  const { on_table: onTable, range, error_mm: error, caveats } = asked.answer;
  const pieces = stops.filter((stop) => typeof stop === "string");
  return h(
    ".stack.answer",
    { "aria-busy": !asked.fresh },
    h(".hero", { role: "status" }, h("p.chance", onTable)),
    !onTable.endsWith(` ${range.unit}`) && h("p", `${range.value} ${range.unit} in the game.`),
    pieces.length > 0 && h("small", `From the edge of the base: ${pieces.join(", ")}.`),
    error > 0 && h("small", `The camera may be out by ${error.toFixed(1)} mm.`),
    parts.warnings(caveats),
  );
}
