// The replay page, for any role. It needs no ruleset: all that it shows was recorded as it was given.

import "../shared/theme.js";
import { pageUrl } from "../shared/api.js";
import { mountCameraBanner } from "../shared/banner.js";
import { choice } from "../shared/controls.js";
import { h, part, patch } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { TableMap } from "../shared/map/map.js";
import { sideMark } from "../shared/sides.js";
import { Playback } from "./playback.js";
import { Projection } from "./projection.js";
import { Reel } from "./reel.js";
import { drawScene } from "./scene.js";
import { drawStory, revealStep } from "./story.js";
import { drawPhotos, mountReport } from "./takeaway.js";
import { mountTransport, turnName } from "./transport.js";

const TABS = [
  ["log", "Log"],
  ["photo", "Photo"],
  ["report", "Report"],
];
const ADDRESS_AFTER_MS = 400; // Safari allows a page only so many changes of address a minute.

const reel = new Reel(/^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : null, draw);
const playback = new Playback(reel, draw);
const projection = new Projection(reel, draw);
const map = new TableMap(part("map"));
const drawTransport = mountTransport(part("transport"), reel, playback);
const drawReport = mountReport(part("report"), reel);
let tab = "log";
let drawn = null;
let addressTimer = null;

mountCameraBanner(part("camera-banner"));

function draw() {
  const { outline, moment, trouble } = reel;
  const waiting = outline && !outline.length && h(".banner.info", "There is nothing to replay yet.");
  patch(part("replay-banner"), trouble ? h(".banner.bad", icon("warning"), h("div", trouble.message)) : waiting);
  if (!outline) return;
  drawBar();
  for (const id of ["map", "transport", "panel"]) part(id).hidden = !moment;
  if (!moment) return;
  document.body.classList.toggle("playing", playback.playing);
  drawTransport();
  drawPanel();
  projection.follow();
  if (moment === drawn) return;
  const moved = moment.steps[moment.stepIndex].last !== drawn?.steps[drawn.stepIndex].last;
  drawn = moment;
  drawScene(map, moment, outline.sides);
  drawStory(part("log"), reel, goTo);
  if (!moved) return;
  revealStep(part("log"));
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => reel.step && history.replaceState(null, "", `#${reel.step.last}`), ADDRESS_AFTER_MS);
}

function goTo(number) {
  playback.pause();
  reel.goTo(number);
}

function drawBar() {
  const { title, you, sides, turns, may_project: mayProject } = reel.outline;
  const { table, turnIndex } = reel.moment ?? {};
  const when = table ? [turnName(turns[turnIndex]), table.side, table.phase].filter(Boolean).join(" · ") : "Replay";
  const who = you.side ? `As ${you.side} saw it` : you.role === "referee" ? "The referee's view" : "As all saw it";
  const home = pageUrl(you.role === "referee" ? "referee" : "player");
  const project = {
    "aria-pressed": projection.on,
    onclick: () => projection.toggle(),
  };
  document.title = `Replay · ${title || "Tablesight"}`;
  patch(
    part("bar"),
    h(
      "a.button.round.quiet",
      {
        href: home,
        "aria-label": "Back to the game",
        title: "Back to the game",
      },
      icon("close"),
    ),
    h(
      ".grow",
      h("h1.clipped", when),
      h(
        "small.row.whereabouts",
        you.side && sideMark(sides, you.side),
        h("span.clipped", `${title || "Replay"} · ${who}`),
      ),
    ),
    (mayProject || projection.on) && h("button.project", project, icon("projector"), "Project"),
  );
}

function drawPanel() {
  const show = (chosen) => {
    tab = chosen;
    drawPanel();
    revealStep(part("log"));
  };
  patch(part("tabs"), choice("Panel", TABS, tab, show, "tabs"));
  for (const [id] of TABS) part(id).hidden = id !== tab;
  if (tab === "photo") drawPhotos(part("photo"), reel);
  if (tab === "report") drawReport();
}
