// The whole table on a TV: the map, what is being projected, the turn, and the latest of the log.

import { get } from "../shared/api.js";
import { h, patch, s } from "../shared/dom.js";
import { TableMap } from "../shared/map/map.js";
import { label } from "../shared/map/overlays.js";
import { areaData, lineData } from "../shared/map/plane.js";
import { sideMark } from "../shared/sides.js";
import { capitalised } from "../shared/words.js";
import { connectionTrouble } from "./notice.js";
import { Presence } from "./presence.js";

const LINES_TOLD = 6;
const ENTRIES_READ = 40;
const NOT_NEWS = ["placed", "photo", "settled", "dice"];
const LINE_SHARE = 0.6; // a screen needs less boldness than a mat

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
    const isWords = (figure) => figure.kind === "words";
    this.#map.show(table);
    this.#map.draw("projected", [hatching(), figures.filter((figure) => !isWords(figure)).map(shape)]);
    this.#map.draw("projected-words", figures.filter(isWords).map(words), { over: true });
    this.#map.element.classList.toggle("out-of-date", Boolean(trouble));
    patch(
      this.#column,
      h("h1", table.title || "Tablesight"),
      trouble && h("p.trouble", trouble),
      h(
        ".turn",
        replayed && h("span.eyebrow", "Replay"),
        h("strong", table.playing ? `Turn ${table.turn}` : "Setting up"),
        h("span", [table.side, table.phase && capitalised(table.phase)].filter(Boolean).join(" \u00b7 ")),
      ),
      h("ul.forces", state.sides.map((side) => strength(state.sides, side, table.pieces))),
      !replayed && h("ol.news", this.#news.map((entry) => h("li", entry.text))),
    );
  }
}

function strength(sides, side, pieces) {
  const own = pieces.filter((piece) => piece.side === side);
  const lost = own.filter((piece) => piece.casualty).length;
  return h("li", sideMark(sides, side), h("b.grow", side), `${own.length - lost} left`, lost > 0 && h("small", `${lost} lost`));
}

function hatching() {
  const tile = { id: "projected-hatch", width: 14, height: 14, patternUnits: "userSpaceOnUse" };
  return s("pattern", { ...tile, patternTransform: "rotate(45)" }, s("path.hatch-line", { d: "M0 7H14" }));
}

function shape(figure) {
  const colour = { "--light": `rgb(${figure.colour.join(",")})` };
  if (figure.kind === "patch") {
    const outline = { d: areaData(figure.polygons), "stroke-width": figure.rim_mm * LINE_SHARE };
    return s("path.lit", { class: `lit-${figure.fill}`, ...colour, ...outline });
  }
  const line = { d: lineData(figure.points_mm), "stroke-width": figure.width_mm * LINE_SHARE };
  return s("path.lit", { class: figure.dashed && "lit-dashed", ...colour, ...line });
}

function words(figure) {
  return s("g.lit-words", { "--light": `rgb(${figure.colour.join(",")})` }, label(figure.at_mm, figure.text));
}
