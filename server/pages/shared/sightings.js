// What the camera cannot vouch for, piece by piece.

import { age } from "./words.js";

/** Whether a live camera has lost its tag. A piece that is in view but in doubt is not covered. */
export function isCovered(camera, name) {
  const seen = camera?.unseen?.[name];
  return Boolean(seen) && !seen.in_view && !seen.by_photo;
}

/** When the newest photo was taken that some piece's place rests on, or null. */
export function newestPhotoS(camera) {
  const times = Object.values(camera?.unseen ?? {})
    .filter((seen) => seen.by_photo)
    .map((seen) => seen.since_s);
  return times.length ? Math.max(...times) : null;
}

/** In a word or two, or null. A list that gives the newest photo's age once, above its rows, says `photoTold`. */
export function doubtAbout(live, name, { photoTold = false } = {}) {
  const { camera } = live.state;
  const seen = camera?.unseen?.[name];
  if (!seen) return null;
  const since = seen.since_s ? ` ${age(live.nowS - seen.since_s)}` : "";
  if (isCovered(camera, name)) return `Unseen${since}`;
  if (seen.doubt) return "May be misplaced";
  return seen.by_photo && !(photoTold && seen.since_s === newestPhotoS(camera)) ? `Photo${since} old` : null;
}
