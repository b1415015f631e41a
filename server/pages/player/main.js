// The phone page, for a player or a spectator.

import "../shared/theme.js";
import { followBackButton } from "../shared/back.js";
import { mountBanner } from "../shared/banner.js";
import { iconButton } from "../shared/controls.js";
import { h, part, patch } from "../shared/dom.js";
import { undoButtons } from "../shared/history.js";
import { Live } from "../shared/live.js";
import { TableMap } from "../shared/map/map.js";
import { photoButton } from "../shared/photo.js";
import { mountPicture } from "../shared/picture.js";
import { Play } from "../shared/play/play.js";
import { sideMark } from "../shared/sides.js";
import { sidePicker } from "./join.js";
import { mountMenu } from "./menu.js";
import { mountGrip } from "./sheet.js";

const live = new Live();
const map = new TableMap(part("map"));
live.subscribe(() => live.state && map.show(live.state));
const play = new Play(part("play"), live, map);
const menuButton = iconButton("more", "Menu", () => show(part("menu").hidden ? "menu" : "play"));

const putBackButton = h("button.put-back.warn", { hidden: true, onclick: () => play.home() });

let lastScreen = play.screen;
let releaseMap = null;

const followDepth = followBackButton(
  () => play.depth + Number(!part("menu").hidden),
  () => (part("menu").hidden ? play.back() : show("play")),
);

mountBanner(part("banners"), live);
mountPicture(map, live);
mountGrip(part("grip"));
const drawMenu = mountMenu(part("menu"), play, () => show("play"));
map.buttons.prepend(photoButton(live));
part("map").append(putBackButton);
part("bar").append(undoButtons(live), menuButton);
live.subscribe(drawPage);

play.onChange = () => {
  if (play.screen !== lastScreen) show("play");
  lastScreen = play.screen;
  drawMenu();
  followDepth();
};

function show(wanted) {
  const joining = live.state?.you.role === "join";
  const shown = joining && wanted === "play" && !play.request ? "join" : wanted;
  for (const id of ["play", "menu", "join"]) part(id).hidden = id !== shown;
  menuButton.setAttribute("aria-pressed", shown === "menu");
  // Behind the menu, a tap must not reach whatever screen was left open.
  releaseMap?.();
  releaseMap = shown === "menu" ? map.use({ tap: leaveMenuFor }) : null;
  followDepth();
}

function leaveMenuFor(touch) {
  show("play");
  if (touch.piece) play.pick(touch);
}

function drawPage() {
  if (!live.state) return;
  const { title, you, sides, playing, turn, phase, side, put_back: putBack } = live.state;
  const who = you.side ?? (you.role === "referee" ? "Referee" : "Watching");
  const when = playing ? [`Turn ${turn}`, side, phase].filter(Boolean).join(" · ") : "Setting up";
  putBackButton.hidden = !putBack.length;
  patch(putBackButton, `Put back ${putBack.length}`);
  document.title = `${title || "Tablesight"} · ${who}`;
  patch(
    part("status"),
    h(
      ".grow",
      h("h1.clipped", when),
      h("small.row", you.side && sideMark(sides, you.side), h("span.clipped", who, title && ` · ${title}`)),
    ),
  );
  if (you.role !== "join") return;
  patch(part("join"), sidePicker(live.state));
  if (part("menu").hidden) show("play");
}
