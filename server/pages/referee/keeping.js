// Saving a game, or one side's force, as a game file.

import { post, url } from "../shared/api.js";
import { attempt, toast } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { buttons, downloadButton } from "./parts.js";

/** Without a side, for the whole game as it stands. */
export function keepButtons(desk, side = null) {
  const save = async () => {
    const saved = await attempt(post("/setup/saved", { side }));
    if (!saved) return;
    toast(`Saved as ${saved.path}`, "good");
    desk.refreshSetup();
  };
  return buttons(
    h("button", { onclick: save }, icon("save"), side ? "Save this force" : "Save the game"),
    downloadButton("Download", url("/setup/game.toml", { side })),
  );
}
