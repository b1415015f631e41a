// Choosing the floor or roof that a point on a building is meant to be on.

import { h } from "../dom.js";
import { contains } from "../map/plane.js";
import { storeyName } from "../words.js";
import { oneOf } from "./parts.js";

/** The building at a point that has more than one level, if any. Of two that overlap, the taller counts. */
export function buildingAt({ terrain }, point) {
  const top = ({ pose, height_mm: height }) => pose.z_mm + height;
  const here = terrain.filter((item) => point && item.form === "shell" && contains(item.polygons, point));
  const [tallest] = here.sort((a, b) => top(b) - top(a));
  return tallest && tallest.floors + tallest.roofed > 1 ? tallest : undefined;
}

/** `chosen` is undefined while the server has yet to say which level is likeliest. */
export function levelChoice({ name, floors, roofed }, chosen, choose) {
  const levels = Array.from({ length: floors + roofed }, (_, floor) => [floor, storeyName(floor, floors)]);
  const blank = chosen === undefined ? [[undefined, "Likeliest"]] : [];
  return h(".levels", h("span.eyebrow", `Where on ${name}`), oneOf("Level", [...blank, ...levels], chosen, choose));
}
