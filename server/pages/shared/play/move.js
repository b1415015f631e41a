// Where a piece can go, trying a move before making it, and moving or placing it by hand.

import { angleStepper, choice, dropDown, field } from "../controls.js";
import { h } from "../dom.js";
import { area, handle, upstairs } from "../map/overlays.js";
import { contains, placeOf } from "../map/plane.js";
import { capitalised, storeyName } from "../words.js";
import * as parts from "./parts.js";
import { lastMoveScreen, routeCost, routeShapes } from "./route.js";
import { briefRow } from "./verdict.js";

const ON_A_PIECE_PX = 9;

export function moveTab(play, name) {
  let goal = null;
  /** The floor that was chosen, and in which building. Until one is, a piece keeps its own level where it can. */
  let chosen = null;
  let dragging = false;
  const aim = (point) => {
    goal = point;
    if (!point) chosen = null;
    play.redraw();
  };
  const floor = () => {
    const building = buildingAt(play, goal);
    return building && building.name === chosen?.building ? chosen.floor : undefined;
  };

  async function go(kind) {
    if (await play.change(kind, { name, to_mm: goal, floor: floor() })) aim(null);
  }

  function floorChoice(usual) {
    const building = buildingAt(play, goal);
    const choose = (floor) => {
      chosen = { building: building.name, floor };
      play.redraw();
    };
    const levels = building ? levelsOf(building) : [];
    return levels.length > 1 && choice(`Where in ${building.name}`, levels, floor() ?? usual, choose, "chips wrapped");
  }

  function plan(piece) {
    if (!piece.pose || !play.state.you.may_measure) return { body: floorChoice(piece.pose ? null : 0) };
    const route = play.ask("path", { piece: name, to_mm: goal, floor: floor() }, `plan/${name}`);
    const there = { piece: name, point_mm: goal, floor: floor() };
    const threats = dragging ? {} : play.ask("threats", there, JSON.stringify(there));
    return {
      body: [
        floorChoice(route.answer?.floor),
        h(
          ".answer",
          { "aria-busy": !route.fresh },
          route.answer ? routeCost(play, route.answer) : parts.waiting(route),
        ),
        threats.answer && parts.section("Who covers that spot", threatList(play, threats.answer)),
      ],
      under: watchedGround(threats),
      over: route.answer && routeShapes(play, route.answer),
    };
  }

  function foot(piece) {
    const mine = play.mayChange(piece);
    return [
      h("button", { onclick: () => aim(null) }, "Cancel"),
      mine && piece.pose && h("button", { disabled: play.busy, onclick: () => go("place") }, "Just place"),
      mine && parts.mainButton(play, piece.pose ? "Move here" : "Place here", () => go(piece.pose ? "move" : "place")),
    ];
  }

  return {
    view(piece, about) {
      const measurable = piece.pose && !piece.casualty && play.state.you.may_measure;
      const reach = measurable && play.ask("reach", { piece: name }).answer?.reach;
      const under = reach && area(reach, ["reach"]);
      if (goal) {
        const planned = plan(piece);
        return { under: [planned.under, under], body: planned.body, over: [planned.over, handle(goal)], foot: foot(piece) };
      }
      const own = play.state.warnings.filter((warning) => warning.piece === name).map(({ text }) => text);
      const review = () => play.push(lastMoveScreen(play, name));
      const here = measurable && play.unfolded.has("watchers") ? play.ask("threats", { piece: name }) : {};
      const watchers = () => (here.answer ? threatList(play, here.answer) : parts.waiting(here));
      return {
        under: [watchedGround(here), under],
        body: [
          about.answer?.movement && allowance(play, about.answer.movement),
          parts.warnings(own),
          h("small", piece.pose ? "Tap the map to try a move." : "Tap the map where it stands."),
          piece.paths_mm.length > 0 && h("button", { onclick: review }, "Last move: correct or interrupt"),
          measurable && parts.fold(play, "watchers", "Who can see it here", watchers),
          play.mayChange(piece) && parts.section("By hand", h("div", byHand(play, piece))),
          about.answer?.movement?.reasons.map(({ text }) => h("p.reason.muted", text)),
        ],
      };
    },
    picks: false,
    tap({ point, piece, near }) {
      const onAnother = piece && piece.name !== name && near(placeOf(piece.pose), ON_A_PIECE_PX);
      if (!onAnother) aim(point);
      return !onAnother;
    },
    drag({ piece, near }) {
      const onPiece = piece?.name === name && !play.state.camera?.demo;
      if (!onPiece && !(goal && near(goal))) return null;
      dragging = true;
      const stop = () => {
        dragging = false;
        play.redraw();
      };
      return { move: aim, end: stop, cancel: stop };
    },
  };
}

function allowance(play, { allowance_mm: limit, spent_mm: spent, paces_mm: paces }) {
  if (limit === null) return h("p", h("b", play.length(spent)), " moved this turn");
  const pace = ([word, mm]) => h("span.pill", `${capitalised(word)} ${play.length(mm)}`);
  const share = limit ? Math.min(1, spent / limit) : 1;
  return h(
    ".stack.allowance",
    h(".row", h("b.figure", play.length(Math.max(0, limit - spent))), h("span.muted", `left of ${play.length(limit)}`)),
    h(".meter", { class: spent > limit && "bad", "--share": share }),
    h(".row.wrapped", Object.entries(paces).map(pace)),
  );
}

function threatList(play, { seen_by: seenBy, threats }) {
  const unarmed = Object.keys(seenBy).filter((name) => !threats.some(({ actor }) => actor === name));
  return [
    h(
      ".list",
      threats.map((brief) => briefRow(play, brief, brief.actor, () => play.select(brief.actor))),
    ),
    unarmed.length > 0 && h("p.muted", `Also seen by ${unarmed.join(", ")}.`),
    !Object.keys(seenBy).length && h("p.muted", "No enemy that you know of."),
    h("small", "A man standing on the red ground would have a line of sight to it. Hatching is upstairs or a roof."),
  ];
}

function watchedGround({ answer }) {
  return answer && [area(answer.seen_from, ["watched"]), upstairs(answer.seen_from_upstairs, "watched")];
}

function byHand(play, piece) {
  const { name, pose } = piece;
  const angle = (label, actual, changeTo, fromDeg) => {
    const [degrees, set] = play.setting(`${label}: ${name}`, actual, changeTo);
    return field(label, null, angleStepper(label, degrees, set, fromDeg));
  };
  const takeOff = () => play.change("place", { name, off_table: true });
  return [
    pose && angle("Facing", pose.facing_deg, (facing_deg) => ({ kind: "move", name, facing_deg })),
    pose &&
      piece.vehicle &&
      angle("Turret", piece.turret_deg, (turret_deg) => ({ kind: "turret", name, turret_deg }), pose.facing_deg),
    indoors(play, piece),
    pose && field("Off the table", "In reserve, or in a vehicle", h("button", { onclick: takeOff }, "Take off")),
  ];
}

/** Buildings to go into, or once inside one, its floors and openings. */
function indoors(play, { name, pose }) {
  const inside = pose && buildingAt(play, placeOf(pose));
  const places = inside ? placesIn(inside) : buildingsOf(play).map((item) => [{ building: item.name }, item.name]);
  const label = inside ? `In ${inside.name}` : "Into a building";
  const go = (place) => place && play.change(pose ? "move" : "place", { name, ...place });
  return places.length > 0 && field(label, null, dropDown(label, [[null, "Choose…"], ...places], null, go));
}

function buildingsOf(play) {
  return play.state.terrain.filter((item) => item.form === "shell" && item.pose);
}

/** Where buildings overlap, the floors are those of the tallest. */
function buildingAt(play, point) {
  const top = (item) => item.pose.z_mm + item.height_mm;
  return buildingsOf(play)
    .filter((item) => contains(item.polygons, point))
    .sort((a, b) => top(b) - top(a) || (a.name < b.name ? 1 : -1))[0];
}

function levelsOf({ floors, roofed }) {
  return Array.from({ length: floors + roofed }, (_, floor) => [floor, storeyName(floor, floors)]);
}

function placesIn(building) {
  const { name, floors, openings } = building;
  const levels = levelsOf(building).map(([floor, words]) => [{ floor }, words]);
  const gaps = openings.map(({ kind, floor, outward_deg: outward }, opening) => [
    { building: name, opening },
    `${capitalised(kind)} ${opening + 1}, ${storeyName(floor, floors).toLowerCase()}, facing ${Math.round(outward)}°`,
  ]);
  return [...levels, ...gaps];
}
