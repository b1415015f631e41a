// Saving a game, or one side's force, as a game file, and keeping a battle to begin another.

import { post, url } from "../shared/api.js";
import { attempt, toast } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { buttons, carefulButton, downloadButton, group } from "./parts.js";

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

export function anotherBattle(desk) {
  const begin = (sameGame) => async () => {
    if (!(await attempt(post("/setup/battle", { after: desk.live.state.battle, same_game: sameGame })))) return;
    history.replaceState(null, "", sameGame ? "#setup/forces" : "#setup/start");
    location.reload();
  };
  return group(
    "Another battle",
    h("p.muted", "This one is kept in its file: download its report first. The links and the camera carry over."),
    buttons(
      carefulButton("Same forces and terrain", "End this battle?", begin(true)),
      carefulButton("A bare table", "End this battle?", begin(false)),
    ),
  );
}
