// The page for a projector, or with ?view=overview for a TV beside the table.

import { Live } from "../shared/live.js";
import { Beam } from "./beam.js";
import { Notice } from "./notice.js";
import { Overview } from "./overview.js";

const address = new URL(location.href);
if (address.searchParams.get("as") !== "projector") {
  // On the referee's laptop the page would otherwise be given the referee's view, hidden pieces and all.
  address.searchParams.set("as", "projector");
  location.replace(address);
} else {
  const live = new Live();
  const isOverview = address.searchParams.get("view") === "overview";
  const notice = new Notice(document.getElementById("notice"), isOverview);
  const view = new (isOverview ? Overview : Beam)(document.getElementById("screen"), live, notice);
  live.subscribe(() => view.update());
  keepAwake();
}

function keepAwake() {
  // Browsers offer this only to HTTPS and to the laptop itself, and drop it whenever the page is hidden.
  const ask = () => document.hidden || navigator.wakeLock?.request("screen").catch(() => {});
  document.addEventListener("visibilitychange", ask);
  ask();
}
