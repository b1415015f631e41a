// Fingers, mouse and wheel on a map, told apart as taps, drags and changes of view.

import { between, distance } from "./plane.js";

const TAP_SLOP_PX = 8;
const ZOOM_PER_WHEEL_PX = 0.002;
const WHEEL_LINE_PX = 30;

/**
 * All points are pixels within the element. `grab(at)` may return { move(at), end(at), cancel() } to take a drag
 * for itself. Otherwise one finger pans and two pinch, both through `move(from, to, factor)`.
 * `hover(at)` follows a mouse with no button down, and gets null as it leaves.
 */
export function listenForGestures(element, { tap, grab, move, hover = () => {} }) {
  const fingers = new Map();
  let tapping = false;
  let drag = null;

  const at = (event) => {
    const box = element.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const abandon = () => {
    drag?.cancel();
    drag = null;
    tapping = false;
  };

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (event.isPrimary) fingers.clear();
    element.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, at(event));
    abandon();
    tapping = fingers.size === 1;
  });

  element.addEventListener("pointermove", (event) => {
    const [was, now] = [fingers.get(event.pointerId), at(event)];
    if (!was && event.pointerType === "mouse") hover(now);
    if (!was || (tapping && distance(was, now) < TAP_SLOP_PX)) return;
    if (tapping) drag = grab(was);
    tapping = false;
    fingers.set(event.pointerId, now);
    const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
    if (drag) drag.move(now);
    else if (!other) move(was, now, 1);
    else move(between(was, other, 0.5), between(now, other, 0.5), spread(now, other) / spread(was, other));
  });

  element.addEventListener("pointerup", (event) => {
    const pressed = fingers.get(event.pointerId);
    if (!fingers.delete(event.pointerId)) return;
    if (tapping) tap(pressed);
    drag?.end(at(event));
    drag = null;
    tapping = false;
  });

  element.addEventListener("pointerleave", () => hover(null));

  element.addEventListener("pointercancel", (event) => {
    fingers.delete(event.pointerId);
    abandon();
  });

  // Otherwise the browser's own click would land on whatever the tap has just put under the finger.
  element.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());

  const onWheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE_PX : 1) * (event.ctrlKey ? 5 : 1);
    move(at(event), at(event), Math.exp(-pixels * ZOOM_PER_WHEEL_PX));
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}

function spread(a, b) {
  return Math.max(1, distance(a, b));
}
