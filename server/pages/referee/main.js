// The referee's page: a rail of sections, a stage with the map or the camera on it, and a panel beside that.

import "../shared/theme.js";
import { pageUrl } from "../shared/api.js";
import { mountBanner } from "../shared/banner.js";
import { part } from "../shared/dom.js";
import { Live } from "../shared/live.js";
import { Desk } from "./desk.js";

const live = new Live();
mountBanner(part("banner"), live);

let desk = null;
live.subscribe(() => {
  if (!live.state) return;
  if (live.state.you.role !== "referee") return location.replace(pageUrl("player"));
  desk ??= new Desk(live);
  desk.update();
});
