// One piece: whom it can hit, where it can go, its switches, and all else that it can do.

import { choice, dropDown, field, iconButton, note } from "../controls.js";
import { h } from "../dom.js";
import { area, badge, bandClass, rings, upstairs } from "../map/overlays.js";
import { placeOf } from "../map/plane.js";
import { recall, remember } from "../remembered.js";
import { sideMark } from "../sides.js";
import { percent } from "../words.js";
import { moveTab } from "./move.js";
import * as parts from "./parts.js";
import { projectButton } from "./projecting.js";
import { rulingScreen } from "./ruling.js";
import { stateTab } from "./switches.js";
import { briefRow } from "./verdict.js";

const TABS = [
  ["targets", "Targets"],
  ["move", "Move"],
  ["state", "State"],
  ["actions", "Actions"],
];
const MOST_BADGES = 3;

export function pieceScreen(play, name) {
  const tabs = {
    targets: { view: (piece, about) => targets(play, piece, about) },
    move: moveTab(play, name),
    state: stateTab(play),
    actions: { view: (piece, about) => actions(play, piece, about) },
  };
  const { pose, casualty } = play.live.piece(name) ?? {};
  let tab = casualty ? "state" : pose ? "targets" : "move";
  const choose = (chosen) => {
    tab = chosen;
    play.redraw();
  };

  return {
    names: [name],
    get request() {
      return { actor: name, weapon: play.weapons.get(name) };
    },
    get picks() {
      return tabs[tab].picks;
    },
    view() {
      const piece = play.live.piece(name);
      const view = tabs[tab].view(piece, askAbout(play, name));
      const detail = [sideMark(play.state.sides, piece.side), piece.unit ?? piece.side, parts.standing(play, piece)];
      const buttons = [
        view.buttons,
        tab === "targets" && projectButton(play),
        tab === "move" && projectButton(play, { kind: "reach", piece: name }),
      ];
      return {
        ...view,
        head: [parts.title(play, name, detail, buttons), choice("About this piece", TABS, tab, choose, "tabs")],
        body: h(".stack", { key: tab }, view.body),
        marks: { selected: [name], ...view.marks },
      };
    },
    tap(touch) {
      const [piece, other] = [play.live.piece(name), touch.piece];
      if (tabs[tab].tap?.(touch)) return;
      const fighting = other && piece.pose && !piece.casualty && !other.casualty && parts.areEnemies(piece, other);
      if (fighting) play.push(rulingScreen(play, { actor: name, target: other.name }));
      else play.pick(touch);
    },
    drag: (touch) => tabs[tab].drag?.(touch),
  };
}

/** The piece's offers, rings and enemies, with the weapon last chosen for it. */
export function askAbout(play, name) {
  const weapon = play.weapons.get(name);
  return play.ask("piece", { piece: name, weapon }, `${name}/${weapon}`);
}

function targets(play, piece, about) {
  if (!about.answer) return { body: parts.waiting(about) };
  const { weapon, offers, enemies, caveats } = about.answer;
  const arm = (id) => {
    play.weapons.set(piece.name, id);
    play.redraw();
  };
  const weapons = (offers.shot ?? []).map((id) => [id, parts.weaponName(play, id)]);
  const open = (target) => {
    play.push(rulingScreen(play, { actor: piece.name, target }));
    play.reveal(piece.name, target);
  };
  const measured = play.state.you.may_measure && weapon;
  const rows = measured
    ? enemies.map((brief) => briefRow(play, brief, brief.target, () => open(brief.target)))
    : unmeasured(play, piece, open);
  const { hatched, ...overlay } = measured && piece.pose && !piece.casualty ? fireOverlay(play, piece, about.answer) : {};
  return {
    ...overlay,
    body: [
      !weapons.length && piece.pose && !piece.casualty && borrowing(play, piece, weapon, arm),
      weapons.length > 1 && parts.oneOf("Weapon", weapons, weapon, arm),
      legend(play, weapons.length === 1 && weapons[0][1], about.answer.rings),
      hatched && h("small", "Hatched: in view upstairs or on the roof."),
      parts.warnings(caveats),
      !play.state.you.may_measure && note("info", "No measuring in this game: you learn the range by declaring."),
      h(".list.answer", { "aria-busy": !about.fresh }, rows.length ? rows : h("p.muted", "Nobody to shoot at.")),
    ],
  };
}

function borrowing(play, piece, weapon, arm) {
  const all = parts.suitedWeapons(play, play.book.actions.shot).map((id) => [id, parts.weaponName(play, id)]);
  const choices = [[null, "Choose…"], ...all.sort(([, a], [, b]) => a.localeCompare(b))];
  const choose = (id) => arm(id ?? undefined);
  return field(
    "Measure with",
    `${piece.name} has nothing to shoot with.`,
    dropDown("Measure with", choices, weapon, choose),
  );
}

/** The key to the rings, in the book's own unit. */
function legend(play, weapon, reach) {
  const { unit, mm_per_unit: mmPerUnit } = play.book;
  const bands = Object.entries(reach?.bands_mm ?? {});
  const entry = ([band, mm], index) => {
    const limit = Number((mm / mmPerUnit).toFixed(1));
    return h("span.key", { class: bandClass(index) }, `${band} ${limit}`, index === bands.length - 1 && ` ${unit}`);
  };
  return (weapon || bands.length > 0) && h("small.legend", weapon && h("b", weapon), bands.map(entry));
}

function unmeasured(play, piece, open) {
  return play.state.pieces
    .filter((other) => other.pose && !other.casualty && parts.areEnemies(piece, other))
    .map((other) => parts.pieceRow(play, other, other.unit, () => open(other.name)));
}

function fireOverlay(play, piece, about) {
  const shown = recall("zone", true);
  const toggle = () => {
    remember("zone", !shown);
    play.redraw();
  };
  const asked = shown && play.ask("zone", { piece: piece.name, weapon: about.weapon }, `${piece.name}/${about.weapon}`);
  const placed = about.enemies.filter((brief) => play.live.piece(brief.target)?.pose);
  const odds = (brief) => badge(placeOf(play.live.piece(brief.target).pose), percent(brief.chance), [], 21);
  return {
    hatched: asked?.answer?.upstairs?.some(({ visible }) => visible.length > 0),
    buttons: iconButton("target", "Fire zone", toggle, { "aria-pressed": shown }),
    under: [asked?.answer && zoneShapes(asked.answer), ringsOf(piece, about)],
    over: apart(
      play,
      placed.filter((brief) => brief.chance > 0),
    ).map(odds),
    marks: { faded: placed.filter((brief) => !brief.possible).map((brief) => brief.target) },
  };
}

/** The best few whose badges do not cover each other. */
function apart(play, briefs) {
  const onScreen = (brief) => play.map.view.screenFromTable(placeOf(play.live.piece(brief.target).pose));
  const clear = ([x0, y0], [x1, y1]) => Math.abs(x0 - x1) > 44 || Math.abs(y0 - y1) > 40;
  const kept = [];
  for (const brief of briefs) {
    if (kept.length < MOST_BADGES && kept.every((other) => clear(onScreen(brief), onScreen(other)))) kept.push(brief);
  }
  return kept;
}

function zoneShapes({ bands, visible, dead, upstairs: storeys }) {
  const banded = Object.keys(bands).length ? Object.values(bands) : [visible];
  const ground = banded.map((polygons, index) => area(polygons, ["zone", bandClass(index)]));
  return [area(dead, ["dead"]), ground, upstairs(storeys, "zone")];
}

export function ringsOf(piece, about) {
  return about?.rings && piece.pose && rings(placeOf(piece.pose), about.rings);
}

function actions(play, piece, about) {
  if (!about.answer) return { body: parts.waiting(about) };
  const row = (id) => parts.actionRow(play, id, () => play.push(rulingScreen(play, { action: id, actor: piece.name })));
  const { offers } = about.answer;
  const lacksWeapon = ([id, action]) =>
    !(id in offers) && id !== "template" && action.actor !== "none" && parts.applies(play, action, piece, []);
  const others = Object.entries(play.book.actions)
    .filter(lacksWeapon)
    .map(([id]) => id);
  return {
    body: [
      h(".list", parts.inPhaseOrder(play, Object.keys(offers)).map(row)),
      others.length > 0 &&
        parts.fold(play, "uncarried", "With a weapon that it does not carry", () => h(".list", others.map(row))),
    ],
  };
}
