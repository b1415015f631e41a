// Line icons, drawn on a 24-unit square.

import { s } from "./dom.js";

const PATHS = {
  back: "M15 5l-7 7 7 7",
  camera: "M4 8h3.5L9 5.5h6L16.5 8H20v11H4zM12 10a3.2 3.2 0 100 6.4 3.2 3.2 0 000-6.4",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  dice: "M7 4h10a3 3 0 013 3v10a3 3 0 01-3 3H7a3 3 0 01-3-3V7a3 3 0 013-3M8.5 8.5h.1M12 12h.1M15.5 15.5h.1",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  forward: "M9 5l7 7-7 7",
  hand: "M12 3v18M3 12h18M9.5 5.5L12 3l2.5 2.5M9.5 18.5L12 21l2.5-2.5M5.5 9.5L3 12l2.5 2.5M18.5 9.5L21 12l-2.5 2.5",
  layers: "M12 4l9 5-9 5-9-5zM3 14.5l9 5 9-5",
  log: "M6 3.5h12v17H6zM9.5 8h5M9.5 12h5M9.5 16h3",
  minus: "M5 12h14",
  more: "M4 7h16M4 12h16M4 17h16",
  plus: "M5 12h14M12 5v14",
  projector: "M3 5h18v11H3zM12 16v4M8 20h8",
  redo: "M15 5l5 5-5 5M20 10H9.5a4.75 4.75 0 000 9.5H12",
  ruler: "M3 16L16 3l5 5L8 21zM7 12l2 2M10 9l2 2M13 6l2 2",
  target: "M12 5a7 7 0 100 14 7 7 0 000-14M12 2v6M12 16v6M2 12h6M16 12h6",
  turn: "M19.5 12a7.5 7.5 0 11-2.6-5.7L20 9M20 4v5h-5",
  undo: "M9 5l-5 5 5 5M4 10h10.5a4.75 4.75 0 010 9.5H12",
  warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17.2v.1",
};

export function icon(name) {
  return s("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, s("path", { d: PATHS[name] }));
}
