// One item of terrain: what it is, and its switches.

import { switchField } from "../controls.js";
import { h } from "../dom.js";
import { area } from "../map/overlays.js";
import { describeTerrain } from "../terrain.js";
import { LAID } from "./laying.js";
import * as parts from "./parts.js";

export function terrainScreen(play, name) {
  return {
    scenery: true,
    view() {
      const item = play.state.terrain.find((other) => other.name === name);
      if (!item) return { head: parts.title(play, name, "It is no longer on the table.") };
      const change = (key) => (value) => ({ kind: "switch", names: [name], values: { [key]: value } });
      const switches = Object.entries(play.book.terrain_state[item.kind] ?? {});
      const fields = switches.map(([key, declared]) =>
        switchField(declared, ...play.setting(`${name}/${key}`, item.state[key], change(key))),
      );
      const remove = async () => (await play.change("remove", { name })) && play.home();
      const removable = play.mayChange(item) && item.kind in LAID;
      return {
        head: parts.title(play, name, describeTerrain(item)),
        body: h("fieldset", { disabled: !play.mayChange(item) }, fields),
        foot: [parts.backButton(play), removable && h("button.danger.grow", { onclick: remove }, "Take it off")],
        under: area(item.polygons, ["reach"]),
      };
    },
  };
}
