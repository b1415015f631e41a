// The battle log, with undo and redo.

import { get, post } from "./api.js";
import { attempt, iconButton, toast } from "./controls.js";
import { h, patch } from "./dom.js";
import { icon } from "./icons.js";

const PAGE = 100;
const MOST_ENTRIES = 2000;

/** Undo, and redo while there is something to redo. Each says what it did. */
export function undoButtons(live) {
  const holder = h("span.row");
  let busy = false;
  const act = async (kind, did) => {
    busy = true;
    draw();
    if (await attempt(post(`/${kind}`))) toast(did);
    busy = false;
    draw();
  };
  const button = (kind, label, done) => {
    const what = live.state[kind];
    const attributes = { key: kind, disabled: busy || !what, title: what ? `${label}: ${what}` : label };
    return iconButton(kind, label, () => act(kind, `${done}: ${what}`), attributes);
  };
  function draw() {
    patch(
      holder,
      live.mayAct && [live.state.redo && button("redo", "Redo", "Redone"), button("undo", "Undo", "Undone")],
    );
  }
  live.subscribe(draw);
  return holder;
}

/** Keeps `element` filled with the log, newest first. It is fetched only while the element is on show. */
export function mountLog(element, live) {
  let limit = PAGE;
  let shown = null;
  let loading = false;

  async function refresh() {
    const wanted = `${live.state?.log_length} ${limit}`;
    if (live.status !== "live" || wanted === shown || loading || !element.getClientRects().length) return;
    loading = true;
    const log = await attempt(get("/log", { limit }));
    loading = false;
    if (!log) return;
    shown = wanted;
    const more = log.length > limit && limit < MOST_ENTRIES && h("button", { onclick: showMore }, "Earlier");
    patch(element, h("ol.log", [...log.entries].reverse().map(line)), more);
    refresh();
  }

  function showMore() {
    limit = Math.min(MOST_ENTRIES, limit * 2);
    refresh();
  }

  patch(element, h("p.muted", "Reading the log…"));
  live.subscribe(refresh);
  new IntersectionObserver(refresh).observe(element);
}

function line({ text, undone, event }) {
  const look = ["turn", "photo"].includes(event) && event;
  return text && h("li", { class: [undone && "undone", look] }, event === "photo" && icon("camera"), text);
}
