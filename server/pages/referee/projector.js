// The projector's section: what is on the table, and the rig that puts it there.

import { drawFigures } from "../projector/figures.js";
import { get, post } from "../shared/api.js";
import { attempt, choice, field, iconButton, note, toggle } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { sideMark } from "../shared/sides.js";
import { buttons, bySideAndUnit, group, heading } from "./parts.js";
import { Rig } from "./projector-rig.js";
import { change } from "./requests.js";

const TAPS = [
  ["zone", "Fire zone"],
  ["reach", "Reach"],
  ["sight", "Sight line"],
];
const STAGES = [
  ["map", "Map"],
  ["camera", "Camera view"],
];
const LAYERS = [
  ["action", "Shots as they are declared", "Lines of fire, templates and scatter"],
  ["smoke", "Smoke and known mines"],
  ["areas", "Deployment areas and objectives"],
  ["put_back", "Put-it-back guide", "After an undo, or when setting up again"],
];

export const projector = { id: "projector", label: "Projector", icon: "projector", mount };

function mount(element, desk) {
  const { live, map } = desk;
  const rig = new Rig(desk, () => stageOn("camera"));
  let stage = live.state.projector.simulated ? "camera" : "map";
  let [tapping, looker, putDown, mirrored] = ["zone", null, null, null];

  const send = (path, body) => attempt(post(`/projector/${path}`, body));
  const switchLayer = (name) => (on) => send("layers", { [name]: on });

  function stageOn(wanted) {
    stage = live.state.camera.picture ? wanted : "map";
    desk.showCamera(stage === "camera");
    desk.redraw();
  }

  function tap({ piece }) {
    const earlier = looker;
    looker = tapping === "sight" && !earlier ? (piece?.name ?? null) : null;
    desk.redraw();
    if (!piece) return;
    if (tapping !== "sight") send("show", { kind: tapping, piece: piece.name });
    else if (earlier) send("show", { kind: "ruling", request: { actor: earlier, target: piece.name } });
  }

  async function mirror(edition) {
    if (edition === mirrored) return;
    mirrored = edition;
    const drawing = edition && (await attempt(get("/projector/drawing")));
    if (edition === mirrored) drawFigures(map, drawing?.figures ?? []);
  }

  function itemRow({ id, label, kind, sender, pinned, resting }) {
    const remarks = [resting && "Not shown just now", pinned && "Pinned", sender !== "referee" && `From ${sender}`];
    return h(
      ".projected-item",
      { key: id, class: resting && "resting" },
      h(".grow", h(".clipped", label), h("small", remarks.filter(Boolean).join(" \u00b7 "))),
      !pinned && kind !== "replay" && h("button.small", { onclick: () => send("pin", { id }) }, "Pin"),
      iconButton("close", `Take away: ${label}`, () => send("clear", { id })),
    );
  }

  function sideRow([side, units]) {
    const chip = (text, showing) => h("button", { onclick: () => send("show", showing) }, text);
    return h(
      ".row.top.projected-side",
      sideMark(live.state.sides, side),
      h(
        ".chips.wrapped.grow",
        { role: "group", "aria-label": side },
        units.filter(([unit]) => unit).map(([unit]) => chip(unit, { kind: "zone", side, unit })),
        chip(`Arcs of ${side}`, { kind: "arcs", side }),
      ),
    );
  }

  function showing({ items, layers }) {
    const inView = live.state.pieces.filter((piece) => piece.pose && piece.side && !piece.casualty && !piece.hidden);
    const chooseTap = (chosen) => {
      [tapping, looker] = [chosen, null];
      stageOn("map");
    };
    return [
      group(
        "On the table now",
        items.map(itemRow),
        !items.length && h("p.muted", "Nothing yet. Pin what should stay: it follows its piece."),
        !layers.light && note("warn", "The projector is blacked out."),
        buttons(
          h(
            "button.small",
            { onclick: () => switchLayer("light")(!layers.light) },
            layers.light ? "Black out" : "Light up",
          ),
          items.length > 1 && h("button.small", { onclick: () => send("clear", { all: true }) }, "Take all away"),
        ),
      ),
      group(
        "Tap a piece on the map for its",
        choice("What a tap projects", TAPS, tapping, chooseTap),
        looker && h("p.muted", `From ${looker}. Now tap the target.`),
        h("small", "Templates, scatter and the ruler have a projector button under Play."),
      ),
      inView.length > 0 && group("Whole units, and arcs", bySideAndUnit(inView).map(sideRow)),
      group(
        "Also show",
        h(
          "div",
          LAYERS.map(([name, label, help]) => field(label, help, toggle(label, layers[name], switchLayer(name)))),
          playersField(),
        ),
      ),
    ];
  }

  function playersField() {
    const label = "What players send";
    const allow = (on) => change("options", { values: { players_project: on } });
    return field(
      label,
      "From their phones. Never anything hidden",
      toggle(label, live.state.options.players_project, allow),
    );
  }

  return {
    enter() {
      putDown = map.use({ tap });
      rig.enter();
      stageOn(stage);
    },
    leave() {
      putDown();
      rig.leave();
      mirror(null);
      desk.play.redraw();
    },
    draw() {
      const { projector: state, camera } = live.state;
      const busy = state.progress !== null || state.crosses;
      mirror(state.connected && state.drawing);
      map.mark({ selected: looker ? [looker] : [] });
      patch(
        element,
        heading("The projector"),
        camera.picture && choice("What to look at", STAGES, stage, stageOn),
        rig.status(),
        !busy && state.connected && showing(state),
        !busy && rig.settings(),
      );
    },
  };
}
