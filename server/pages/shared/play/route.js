// A path, planned or already walked: what it costs, who sees it, and correcting it.

import { note } from "../controls.js";
import { h, s } from "../dom.js";
import { badge, pinned, trail } from "../map/overlays.js";
import { along, distance, pathLength } from "../map/plane.js";
import { percent } from "../words.js";
import * as parts from "./parts.js";
import { rulingScreen } from "./ruling.js";

const DRAWN_STEP_MM = 5;
const IN_A_LIST = new Intl.ListFormat("en-GB");
const CROSSES = (name) => `crosses ${name}`;
const WAYS = {
  door: (name) => `goes through a door of ${name}`,
  window: (name) => `goes through a window of ${name}`,
  stairs: () => "takes the stairs",
  climb: (name) => `climbs the wall of ${name}`,
  hill: (name) => `goes up ${name}`,
};

export function routeCost(play, route) {
  const { barred_by: barredBy, too_long: tooLong, total_mm: total, allowance_mm: allowance } = route;
  if (barredBy) return note("bad", h("b", `${barredBy} is in the way.`));
  const limit = allowance === null ? "" : ` This turn: ${play.length(total)} of ${play.length(allowance)}.`;
  const ways = new Set(route.crossed.map(({ name, kind }) => (WAYS[kind] ?? CROSSES)(name)));
  return note(
    tooLong ? "bad" : route.close_call ? "warn" : "good",
    h("b", `${tooLong ? "Too far: " : ""}${play.length(route.length_mm)}`),
    route.cost_mm - route.length_mm > 1 ? `, costing ${play.length(route.cost_mm)}.` : ".",
    ways.size > 0 && ` It ${IN_A_LIST.format(ways)}.`,
    limit,
    route.close_call && " It is too close to call.",
  );
}

/** The path, thick and red wherever an enemy sees it. */
export function routeShapes(play, { path_mm: path, glimpses, length_mm: lengthMm }) {
  const stretch = ({ start_mm: start, end_mm: end }) => {
    const count = Math.ceil((end - start) / DRAWN_STEP_MM) || 1;
    return Array.from({ length: count + 1 }, (_, index) => along(path, start + ((end - start) * index) / count));
  };
  return [
    glimpses.map((glimpse) => trail(stretch(glimpse), ["exposed"])),
    trail(path, ["planned"]),
    badge(path[path.length - 1], play.length(lengthMm), [], 27),
  ];
}

/** The last move of a piece. Its owner can bend the path, and whoever saw it can fire on it. */
export function lastMoveScreen(play, name) {
  let bends = null;
  let drawn = null;
  const bend = (path) => {
    bends = path;
    play.redraw();
  };
  const mayBend = () => drawn && play.mayChange(play.live.piece(name)) && play.state.you.may_measure;

  async function save() {
    if (await play.change("path", { name, path_mm: bends })) bend(null);
  }

  function glimpseRow({ enemy, start_mm: start, end_mm: end, best_mm: best, best_exposure: exposure }) {
    const detail = `For ${play.length(end - start)} of the way · ${percent(exposure)} in view`;
    const fire = () => !bends && play.push(rulingScreen(play, { actor: enemy, target: name, along_mm: best }));
    const watcher = play.live.piece(enemy);
    return watcher && parts.pieceRow(play, watcher, detail, fire, !bends && h("span.pill.bad", "Interrupt"));
  }

  return {
    names: [name],
    picks: false,
    isOver: () => !play.live.piece(name).paths_mm.length,
    view() {
      const asked = play.ask("path", { piece: name, last: true, path_mm: bends ?? undefined }, `last/${name}`);
      const head = parts.title(play, name, "Its last move");
      if (!asked.answer) return { head, body: parts.waiting(asked), foot: parts.backButton(play) };
      const route = asked.answer;
      drawn = bends ?? route.path_mm;
      const straighten = () => bend([drawn[0], drawn[drawn.length - 1]]);
      return {
        head,
        body: [
          h(".answer", { "aria-busy": !asked.fresh }, routeCost(play, route)),
          mayBend() &&
            h(
              ".row",
              h("small.grow", "Tap the map where it really went. Drag a bend to move it."),
              drawn.length > 2 && h("button", { onclick: straighten }, "Straighten"),
            ),
          parts.section(
            "Seen by",
            route.glimpses.length ? h(".list", route.glimpses.map(glimpseRow)) : h("p.muted", "Nobody."),
          ),
        ],
        foot: [parts.backButton(play), bends && parts.mainButton(play, "Save this path", save)],
        over: [
          routeShapes(play, route),
          mayBend() && drawn.slice(1, -1).map((point) => pinned(point, s("circle.bend", { r: 5 }))),
        ],
        marks: { selected: [name] },
      };
    },
    tap: ({ point }) => mayBend() && bend(withBend(drawn, point)),
    drag({ near, point: grabbed }) {
      const inner = mayBend() ? drawn.slice(1, -1).filter((point) => near(point)) : [];
      const index = drawn?.indexOf(inner.sort((a, b) => distance(a, grabbed) - distance(b, grabbed))[0]);
      return index > 0 ? { move: (point) => bend(drawn.map((was, at) => (at === index ? point : was))) } : null;
    },
  };
}

/** The path through one more point, in whichever leg that lengthens least. */
function withBend(path, point) {
  const ways = path.slice(1).map((_, leg) => [...path.slice(0, leg + 1), point, ...path.slice(leg + 1)]);
  return ways.sort((a, b) => pathLength(a) - pathLength(b))[0];
}
