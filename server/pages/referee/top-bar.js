// The title, the turn, and the camera at a glance.

import { iconButton } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { chooseTheme } from "../shared/theme.js";
import { cameraStatus } from "./camera-status.js";
import { nextButton, turnLabel } from "./turn.js";

export function topBar(desk) {
  const { state, ruleset } = desk.live;
  const { tone, text } = cameraStatus(state.camera);
  const mayGoOn = state.playing || (state.pieces.length > 0 && (desk.mode === "play" || desk.isOpen("players")));
  const dark = document.documentElement.dataset.theme === "dark";
  const swapTheme = () => {
    chooseTheme(dark ? "light" : "dark");
    desk.redraw();
  };
  return [
    h("img.logo", { src: "/pages/shared/icon.svg", alt: "" }),
    h(
      ".title",
      h("h1.clipped", state.title || "Tablesight"),
      h("small.clipped", `${ruleset.title} \u00b7 ${ruleset.scale}`),
    ),
    h(".turn", state.playing && turnLabel(desk.live, () => desk.go("field")), mayGoOn && nextButton(desk)),
    h(
      ".tools",
      h(
        "button.status",
        { class: tone, "aria-label": text, onclick: () => desk.go("camera") },
        h("i.lamp"),
        h("span", text),
      ),
      iconButton(dark ? "sun" : "moon", dark ? "Light colours" : "Dark colours", swapTheme, { class: "theme" }),
    ),
  ];
}
