// The play panel: a stack of screens beside a map.
//
// A screen is { names, request, picks, isOver(), view(), tap(touch), drag(touch) }.
// It closes by itself once a piece among its `names` is gone, or it says that it is over.
// `view()` gives { head, body, foot } for the panel and { under, over, marks } for the map. All are optional.

import { post } from "../api.js";
import { attempt } from "../controls.js";
import { h, patch } from "../dom.js";
import { handle, trail } from "../map/overlays.js";
import { placeOf } from "../map/plane.js";
import { length } from "../words.js";
import { forcesScreen } from "./forces.js";
import { notices } from "./notices.js";
import { pieceScreen } from "./piece.js";
import { Questions } from "./questions.js";
import { rulerButton } from "./ruler.js";
import { rulingScreen } from "./ruling.js";
import { terrainScreen } from "./scenery.js";

const NO_MARKS = { selected: [], target: [], unit: [], caught: [], friend: [], faded: [] };
const HEAVY_QUESTIONS = ["zone", "reach", "path", "threats"];

/** Fills `element`, and takes the map's taps. The page itself shows the state on the map. */
export class Play {
  /** Called after each redraw. */
  onChange = () => {};
  /** The weapon last chosen for each piece. */
  weapons = new Map();
  /** The ids of the folds that are open. */
  unfolded = new Set();
  /** Whether a change is on its way to the server. */
  busy = false;

  #screens = [forcesScreen(this)];
  #questions = new Questions(() => this.redraw());
  #parts = { head: h("header.play-head"), body: h(".play-body"), foot: h("footer.play-foot") };
  #drawn = null;
  #scrolls = new WeakMap();
  #hopes = new Map();
  #edition = 0;
  #inTouch = true;

  constructor(element, live, map) {
    Object.assign(this, { live, map });
    element.classList.add("play");
    element.append(...Object.values(this.#parts));
    map.buttons.prepend(rulerButton(this));
    map.use({
      tap: (touch) => (this.screen.tap ? this.screen.tap(touch) : this.pick(touch)),
      drag: (touch) => this.screen.drag?.(touch) ?? this.#dragInDemo(touch),
      picks: () => this.screen.picks ?? true,
    });
    live.subscribe(() => {
      const inTouch = live.status === "live";
      if (inTouch) this.#edition++;
      if (inTouch && !this.#inTouch) this.#questions.forget();
      this.#inTouch = inTouch;
      this.redraw();
    });
    addEventListener("keydown", (event) => event.key === "Escape" && element.offsetParent && this.back());
  }

  get state() {
    return this.live.state;
  }

  get book() {
    return this.live.ruleset;
  }

  get screen() {
    return this.#screens[this.#screens.length - 1];
  }

  /** How many steps back the first screen is. */
  get depth() {
    return this.#screens.length - 1;
  }

  /** What is being looked at, as a request for a ruling: with a piece alone it has only `actor` and `weapon`. */
  get request() {
    return this.screen.request ?? null;
  }

  select(name) {
    this.#screens.length = 1;
    this.#screens.push(pieceScreen(this, name));
    this.redraw();
    this.reveal(name);
  }

  /** Shows the ruling on a request, with its actor behind it. */
  open(request) {
    this.#screens.length = 1;
    if (request.actor) this.#screens.push(pieceScreen(this, request.actor));
    this.push(rulingScreen(this, request));
    this.reveal(request.actor, request.target);
  }

  push(screen) {
    this.#screens.push(screen);
    this.redraw();
  }

  back() {
    if (this.#screens.length > 1) this.#screens.pop();
    this.redraw();
  }

  home() {
    this.#screens.length = 1;
    this.redraw();
  }

  /** What a tap means unless a screen says otherwise. */
  pick({ piece, terrain }) {
    if (piece) return this.select(piece.name);
    const browsing = this.#screens.length === 1 || this.screen.scenery;
    this.#screens.length = 1;
    if (terrain && browsing) this.#screens.push(terrainScreen(this, terrain.name));
    this.redraw();
  }

  reveal(...names) {
    const poses = names.map((name) => this.live.piece(name)?.pose).filter(Boolean);
    if (poses.length) this.map.reveal(poses.map(placeOf));
  }

  /** See Questions.ask. */
  ask(kind, body, subject = body.piece) {
    const { log_length: logged, ruleset } = this.state;
    const edition = HEAVY_QUESTIONS.includes(kind) ? [logged, ruleset] : this.#edition;
    return this.#questions.ask(kind, body, edition, subject);
  }

  /** Posts a change, while a second tap on the same button does nothing. Gives undefined if it is refused. */
  async send(path, body) {
    this.busy = true;
    this.redraw();
    const answer = await attempt(post(path, body));
    this.busy = false;
    this.redraw();
    return answer;
  }

  change(kind, keys) {
    return this.send("/changes", { kind, ...keys });
  }

  /**
   * [value, set] for a control, where `changeTo(value)` gives the change to post. A value just set is shown at once,
   * until the server's own state has caught up with it or it is refused.
   */
  setting(id, actual, changeTo) {
    const hope = this.#hopes.get(id);
    const set = async (value) => {
      const hoped = { value, number: Number.POSITIVE_INFINITY };
      this.#hopes.set(id, hoped);
      hoped.number = (await this.send("/changes", changeTo(value)))?.number ?? -1;
      this.redraw();
    };
    return [hope && this.state.log_length <= hope.number ? hope.value : actual, set];
  }

  get mayAct() {
    return this.live.mayAct;
  }

  mayChange(item) {
    return this.state.you.powers || (this.mayAct && item.side === this.state.you.side);
  }

  length(mm) {
    return length(mm, this.state.display_unit);
  }

  redraw() {
    if (!this.state) return;
    while (this.screen.names?.some((name) => name && !this.live.piece(name)) || this.screen.isOver?.())
      this.#screens.pop();
    const screen = this.screen;
    const view = screen.view();
    view.body = [notices(this), view.body];
    const body = this.#parts.body;
    const arriving = screen !== this.#drawn;
    if (arriving && this.#drawn) this.#scrolls.set(this.#drawn, body.scrollTop);
    for (const [name, part] of Object.entries(this.#parts)) {
      if (arriving) part.replaceChildren();
      patch(part, view[name]);
    }
    if (arriving) body.scrollTop = this.#scrolls.get(screen) ?? 0;
    this.#drawn = screen;
    this.map.draw("play", view.under);
    this.map.draw("play-over", view.over, { over: true });
    this.map.mark({ ...NO_MARKS, ...view.marks, warned: this.state.warnings.map((warning) => warning.piece) });
    this.onChange();
  }

  #dragInDemo({ piece }) {
    if (!this.state.camera?.demo || !piece || piece.casualty || !this.mayChange(piece)) return null;
    const draw = (nodes) => this.map.draw("dragged", nodes, { over: true });
    return {
      move: (point) => draw([trail([placeOf(piece.pose), point], ["planned"]), handle(point)]),
      cancel: () => draw(null),
      end: async (point) => {
        await this.send("/camera/demo", { piece: piece.name, to_mm: point });
        draw(null);
      },
    };
  }
}
