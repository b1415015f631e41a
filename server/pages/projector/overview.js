// The whole table on a TV: the map, what is being projected, the turn, and the latest of the log.

import { get } from "../shared/api.js";
import { cameraTroubles } from "../shared/banner.js";
import { h, patch } from "../shared/dom.js";
import { TableMap } from "../shared/map/map.js";
import { sideMark } from "../shared/sides.js";
import { capitalised } from "../shared/words.js";
import { drawFigures } from "./figures.js";
import { connectionTrouble } from "./notice.js";
import { Presence } from "./presence.js";

const LINES_TOLD = 6;
const ENTRIES_READ = 40;
const NOT_NEWS = ["placed", "photo", "settled", "dice"];

export class Overview {
  #live;
  #map;
  #presence;
  #column = h("aside.column");
  #drawing = { figures: [], table: null };
  #news = [];
  #asked = {};

  constructor(element, live) {
    const frame = h("div");
    element.classList.add("overview");
    element.append(frame, this.#column);
    this.#live = live;
    this.#map = new TableMap(frame, { interactive: false });
    this.#presence = new Presence(live);
  }

  update() {
    const { state } = this.#live;
    if (!state) return;
    this.#refresh("/projector/drawing", {}, state.projector.drawing, (drawing) => {
      this.#drawing = drawing;
    });
    this.#refresh("/log", { limit: ENTRIES_READ }, state.log_length, ({ entries }) => {
      const news = entries.filter((entry) => entry.text && !entry.undone && !NOT_NEWS.includes(entry.event));
      this.#news = news.slice(-LINES_TOLD).reverse();
    });
    this.#draw();
  }

  async #refresh(path, query, edition, take) {
    if (this.#asked[path] === edition || this.#live.status !== "live") return;
    this.#asked[path] = edition;
    const answer = await get(path, query).catch(() => null);
    if (this.#asked[path] !== edition) return;
    if (answer) take(answer);
    else delete this.#asked[path];
    this.#draw();
  }

  #draw() {
    const { state } = this.#live;
    const { figures, table: replayed } = this.#drawing;
    const table = replayed ? { sides: state.sides, ...replayed } : state;
    const trouble = connectionTrouble(this.#live) ?? this.#presence.refusal;
    this.#map.show(table);
    drawFigures(this.#map, figures);
    this.#map.element.classList.toggle("out-of-date", Boolean(trouble));
    patch(
      this.#column,
      h("h1", table.title || "Tablesight"),
      trouble && h("p.trouble", trouble),
      cameraTroubles(state.camera).map(([, text]) => h("p.trouble", text)),
      h(
        ".turn",
        replayed && h("span.eyebrow", "Replay"),
        h("strong", table.playing ? `Turn ${table.turn}` : "Setting up"),
        h("span", [table.side, table.phase && capitalised(table.phase)].filter(Boolean).join(" \u00b7 ")),
      ),
      h(
        "ul.forces",
        state.sides.map((side) => strength(state.sides, side, table.pieces)),
      ),
      !replayed &&
        h(
          "ol.news",
          this.#news.map((entry) => h("li", entry.text)),
        ),
    );
  }
}

function strength(sides, side, pieces) {
  const own = pieces.filter((piece) => piece.side === side);
  const lost = own.filter((piece) => piece.casualty).length;
  return h(
    "li",
    sideMark(sides, side),
    h("b.grow", side),
    `${own.length - lost} left`,
    lost > 0 && h("small", `${lost} lost`),
  );
}
