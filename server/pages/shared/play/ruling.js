// Asking about an action: choosing its target, weapon and options, reading the verdict, and declaring it.

import { choice, dropDown, field, note, switchField, toggle } from "../controls.js";
import { h } from "../dom.js";
import { handle } from "../map/overlays.js";
import { along, distance, pathLength, placeOf } from "../map/plane.js";
import { diceScreen } from "./dice.js";
import { buildingAt, levelChoice } from "./levels.js";
import * as parts from "./parts.js";
import { askAbout, ringsOf } from "./piece.js";
import { projectButton } from "./projecting.js";
import { sideView } from "./sideview.js";
import { stateFields } from "./switches.js";
import { verdictDetails, verdictOverlay, verdictSummary } from "./verdict.js";

/** `given` is a verdict to overrule, for a player who may not ask for one. */
export function rulingScreen(play, request, given = null) {
  return new Ruling(play, request, given);
}

class Ruling {
  #play;
  #wanted;
  #given;
  #editing = null;
  #secret = false;

  constructor(play, request, given) {
    this.#play = play;
    this.#given = given;
    const { secret, ...asked } = request;
    this.#secret = Boolean(secret);
    const weapon = play.weapons.get(request.actor);
    this.#wanted = { action: "shot", options: {}, overrides: {}, weapon, ...asked };
    this.#wanted.named = Boolean(request.weapon);
  }

  get names() {
    return [this.#wanted.actor, this.#wanted.target];
  }

  get picks() {
    return this.#action.target !== "point";
  }

  /** What was chosen, less whatever does not go with this action and weapon. */
  get request() {
    const { action, actor, target, point_mm, template, overrides } = this.#wanted;
    const along_mm = this.#lastPath(target) && this.#wanted.along_mm;
    const weapon = this.#weapon;
    const options = Object.entries(this.#wanted.options).filter(([key]) => this.#options.includes(key));
    const floor = this.#building ? (this.#wanted.floor ?? undefined) : undefined;
    const aims = { piece: { target, along_mm }, point: point_mm ? { point_mm, floor } : { target }, none: {} };
    return {
      action,
      actor,
      weapon,
      template: this.#templates.includes(template) ? template : undefined,
      ...aims[this.#action.target],
      options: Object.fromEntries(options),
      overrides,
    };
  }

  get #action() {
    return this.#play.book.actions[this.#wanted.action] ?? this.#play.book.actions.shot;
  }

  get #about() {
    return this.#wanted.actor ? askAbout(this.#play, this.#wanted.actor).answer : null;
  }

  /** Those that the actor carries for this action. Failing that, all the book's that suit it. */
  get #weapons() {
    const carried = this.#wanted.actor && (this.#about ? this.#about.offers[this.#wanted.action] : []);
    return carried || parts.suitedWeapons(this.#play, this.#action);
  }

  get #weapon() {
    const { weapon, named, action } = this.#wanted;
    if (this.#weapons.includes(weapon) || (weapon && !this.#about && (named || action === "shot"))) return weapon;
    return this.#weapons[0];
  }

  get #templates() {
    return (this.#wanted.action === "template" && this.#about?.templates[this.#weapon]) || [];
  }

  get #options() {
    const [play, weapon] = [this.#play, this.#weapon];
    const actor = play.live.piece(this.#wanted.actor);
    return this.#action.options.filter((key) =>
      parts.applies(play, play.book.options[key], actor, weapon ? [weapon] : []),
    );
  }

  get #isAimed() {
    const { target, point_mm: point } = this.#wanted;
    return { piece: Boolean(target), point: Boolean(point || target), none: true }[this.#action.target];
  }

  #set(changes) {
    Object.assign(this.#wanted, changes);
    this.#play.redraw();
  }

  /** Overruling was meant for the shot as it was, so it does not carry over to another. */
  #aim(changes) {
    this.#editing = null;
    this.#given = null;
    this.#set({ overrides: {}, ...changes });
  }

  tap(touch) {
    const [actor, piece] = [this.#play.live.piece(this.#wanted.actor), touch.piece];
    if (this.#action.target === "point") return this.#aimAt(touch.point);
    const another = piece && ![actor?.name, this.#wanted.target].includes(piece.name);
    const suits = another && (!this.#isAimed || !actor || (parts.areEnemies(actor, piece) && !piece.casualty));
    if (this.#action.target === "piece" && suits) this.#target(piece.name);
    else this.#play.pick(touch);
  }

  drag(touch) {
    if (this.#action.target !== "point" || !this.#point || !touch.near(this.#point)) return null;
    return { move: (point) => this.#aimAt(point) };
  }

  /** A floor that was chosen holds while the point stays on the same building. */
  #aimAt(point) {
    const stays = buildingAt(this.#play.state, point)?.name === this.#building?.name;
    this.#set({ point_mm: point, floor: stays ? this.#wanted.floor : undefined });
  }

  get #building() {
    return this.#action.target === "point" ? buildingAt(this.#play.state, this.#wanted.point_mm) : undefined;
  }

  #target(name) {
    const listsPieces = (key) => this.#play.book.options[key].kind === "pieces";
    const options = Object.entries(this.#wanted.options).filter(([key]) => !listsPieces(key));
    this.#aim({ target: name, point_mm: undefined, along_mm: undefined, options: Object.fromEntries(options) });
  }

  get #point() {
    const pose = this.#play.live.piece(this.#wanted.target)?.pose;
    return this.#wanted.point_mm ?? (pose && placeOf(pose));
  }

  view() {
    const [play, request] = [this.#play, this.request];
    const measuring = this.#isAimed && play.state.you.may_measure;
    const subject = JSON.stringify([request.action, request.actor, request.target]);
    const asked = measuring ? play.ask("ruling", request, subject) : { answer: this.#given, fresh: true };
    const verdict = asked.answer;
    const overlay = verdict ? verdictOverlay(play, verdict) : {};
    const actor = play.live.piece(request.actor);
    const stale = { "aria-busy": !asked.fresh };
    const mayDeclare = this.#isAimed && (actor ? play.mayChange(actor) : play.mayAct);
    const barred = measuring && !verdict?.possible;
    return {
      head: parts.title(play, parts.parties(play, request), null, measuring && projectButton(play)),
      body: [
        this.#levels(request, verdict),
        h(
          ".stack.answer",
          stale,
          verdict ? [verdictSummary(verdict), sideView(play, verdict)] : this.#unanswered(asked, measuring),
        ),
        h(".stack.choices", this.#choices(request)),
        h(".stack.answer", stale, verdict && verdictDetails(play, { ...verdict, side_view: null }, this.#overruling)),
        this.#switches(request, verdict),
      ],
      foot: [parts.backButton(play), mayDeclare && parts.mainButton(play, "Declare", () => this.#declare(), barred)],
      under: [
        actor && request.weapon && this.#about?.weapon === request.weapon && ringsOf(actor, this.#about),
        overlay.under,
      ],
      over: [overlay.over, this.#handles(request)],
      marks: { ...overlay.marks, selected: [request.actor], target: [request.target] },
    };
  }

  #levels(request, verdict) {
    const choose = (floor) => this.#aim({ floor });
    return this.#building && levelChoice(this.#building, request.floor ?? verdict?.aim?.floor, choose);
  }

  #handles({ target, along_mm: alongMm }) {
    if (this.#action.target === "point") return this.#point && handle(this.#point);
    const path = this.#lastPath(target);
    return path && alongMm !== undefined && alongMm !== null && handle(along(path, alongMm));
  }

  #lastPath(name) {
    return this.#play.live.piece(name)?.paths_mm.slice(-1)[0];
  }

  #unanswered(asked, measuring) {
    if (measuring) return parts.waiting(asked);
    if (this.#isAimed) return note("info", "No measuring in this game: you learn the range by declaring.");
    const [play, toPoint] = [this.#play, this.#action.target === "point"];
    const actor = play.live.piece(this.#wanted.actor);
    const others = play.state.pieces.filter((piece) => piece.pose && piece !== actor);
    const rank = (piece) => 2 * piece.casualty + (piece.side === actor?.side);
    const row = (piece) => parts.pieceRow(play, piece, piece.unit, () => this.#target(piece.name));
    return [
      note("info", h("b", toPoint ? "Tap the map, and drag to adjust. " : "Tap the target. "), this.#action.help),
      h(".list", others.sort((a, b) => rank(a) - rank(b)).map(row)),
    ];
  }

  #choices(request) {
    if (!this.#isAimed) return null;
    const [play, { actions, templates }] = [this.#play, this.#play.book];
    const aimed = (id) => actions[id].target === "point" || (actions[id].target === "piece" && this.#wanted.target);
    const others = this.#action.target === "none" ? [] : Object.keys(this.#about?.offers ?? {}).filter(aimed);
    const arm = (weapon) => {
      if (request.action === "shot") play.weapons.set(request.actor, weapon);
      // A floor chosen for a grenade is no place for a mortar's bomb.
      this.#aim({ weapon, named: true, ...(play.book.weapons[weapon].plunging && { floor: undefined }) });
    };
    const weapons = this.#weapons.map((id) => [id, parts.weaponName(play, id)]);
    const laid = this.#templates.map((id) => [id, templates[id].label]);
    const act = (action) => this.#aim({ action });
    return [
      others.length > 1 &&
        choice(
          "Action",
          others.map((id) => [id, actions[id].label]),
          request.action,
          act,
          "chips",
        ),
      laid.length > 1
        ? h(
            ".row.pair",
            dropDown("Weapon", weapons, request.weapon, arm),
            dropDown("Template", laid, request.template ?? laid[0][0], (template) => this.#aim({ template })),
          )
        : weapons.length > 1 && parts.oneOf("Weapon", weapons, request.weapon, arm),
      this.#interruption(request),
    ];
  }

  #interruption({ target, along_mm: alongMm }) {
    const path = this.#action.target === "piece" && this.#lastPath(target);
    if (!path) return null;
    const [lengthMm, on] = [pathLength(path), alongMm !== undefined && alongMm !== null];
    const interrupt = (wanted) => this.#set({ along_mm: wanted ? Math.round(lengthMm / 2) : undefined });
    const oninput = (event) => this.#set({ along_mm: event.currentTarget.valueAsNumber });
    const slider = {
      type: "range",
      max: lengthMm,
      step: "any",
      "aria-label": "How far along",
      value: alongMm,
      oninput,
    };
    const help = on && `${this.#play.length(alongMm)} along its ${this.#play.length(lengthMm)}`;
    return h(
      "div",
      field("Interrupt its move", help, toggle("Interrupt its move", on, interrupt)),
      on && h("input", slider),
    );
  }

  get #overruling() {
    return {
      overrides: this.#wanted.overrides,
      editing: this.#editing,
      edit: (id) => {
        this.#editing = this.#editing === id ? null : id;
        this.#play.redraw();
      },
      set: (id, value) => this.#set({ overrides: withValue(this.#wanted.overrides, id, value) }),
    };
  }

  #switches(request, verdict) {
    if (!this.#isAimed) return null;
    const play = this.#play;
    const away = (piece) => (this.#point ? distance(placeOf(piece.pose), this.#point) : 0);
    const inPlay = play.state.pieces.filter((piece) => piece.pose && !piece.casualty);
    const names = inPlay.sort((a, b) => away(a) - away(b)).map(({ name }) => name);
    const option = (key) => {
      const declared = play.book.options[key];
      // A list of pieces starts from those that the verdict found, so that one tap adds or drops a man.
      const found =
        declared.kind === "pieces" && verdict?.hits.length ? verdict.hits.map(({ name }) => name) : undefined;
      const set = (value) => this.#set({ options: withValue(this.#wanted.options, key, value) });
      return switchField(declared, request.options[key] ?? found, set, names);
    };
    const keepSecret = (secret) => {
      this.#secret = secret;
      play.redraw();
    };
    const secrecy =
      play.state.you.role === "referee" && field("In secret", null, toggle("In secret", this.#secret, keepSecret));
    const stateOf = (piece) =>
      parts.fold(play, `state of ${piece.name}`, `State of ${piece.name}`, () =>
        h("fieldset", { disabled: !play.mayChange(piece) }, stateFields(play, piece)),
      );
    const pieces = [request.actor, request.target].map((name) => play.live.piece(name)).filter(Boolean);
    return [
      (this.#options.length > 0 || secrecy) && parts.section("Options", h("div", this.#options.map(option), secrecy)),
      h("div", pieces.map(stateOf)),
    ];
  }

  async #declare() {
    const [play, request] = [this.#play, this.request];
    const declared = await play.send("/actions", this.#secret ? { ...request, secret: true } : request);
    if (declared) play.push(diceScreen(play, declared.number, request));
  }
}

function withValue(values, key, value) {
  const { [key]: _, ...rest } = values;
  return value === null ? rest : { ...rest, [key]: value };
}
