// Which piece a finger means.

import { distance, placeOf, radians } from "./plane.js";

const REACH_PX = 22;
const DOUBT_PX = 5;
const MOST_OFFERED = 5;

/** Nearest first. There are several only where a finger could as well have meant another. */
export function piecesAt(pieces, point, pxPerMm) {
  const near = pieces
    .filter((piece) => piece.pose)
    .map((piece) => ({ piece, px: gapMm(piece, point) * pxPerMm + (piece.casualty ? DOUBT_PX : 0) }))
    .filter(({ piece, px }) => px <= Math.max(REACH_PX, coreMm(piece) * pxPerMm + DOUBT_PX))
    .sort((a, b) => a.px - b.px);
  const inDoubt = near.length > 1 && near[1].px - near[0].px < DOUBT_PX;
  return near.slice(0, inDoubt ? MOST_OFFERED : 1).map(({ piece }) => piece);
}

function coreMm({ base }) {
  return base.shape === "round" ? base.length_mm / 2 : Math.min(12, base.length_mm / 2, base.width_mm / 2);
}

/** From a round base's centre. A rectangle counts from a figure's radius inside its edge, so that the two compare. */
function gapMm(piece, point) {
  const centre = placeOf(piece.pose);
  if (piece.base.shape === "round") return distance(centre, point);
  const [dx, dy] = [point[0] - centre[0], point[1] - centre[1]];
  const [cos, sin] = [Math.cos(radians(piece.pose.facing_deg)), Math.sin(radians(piece.pose.facing_deg))];
  const ahead = Math.abs(dx * cos + dy * sin) - piece.base.length_mm / 2 + coreMm(piece);
  const across = Math.abs(dy * cos - dx * sin) - piece.base.width_mm / 2 + coreMm(piece);
  return Math.hypot(Math.max(0, ahead), Math.max(0, across));
}
