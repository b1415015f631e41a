// The first screen: set up a game, measure at once, or open something that exists.

import { get, pageUrl } from "../shared/api.js";
import { attempt, fileButton, note } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { tableSketch } from "../shared/sketches.js";
import { anotherBattle } from "./keeping.js";
import { group, heading } from "./parts.js";
import { edit, sendFile } from "./requests.js";

export const start = { id: "start", label: "Start", icon: "home", usesSetup: true, mount };

function mount(element, desk) {
  let phoneLink = null;

  const opened = async (request) => (await request) && desk.go("game");
  const row = (title, detail, onclick) =>
    h(
      "button.item",
      { onclick, disabled: desk.live.state.playing },
      h(".grow", title, detail && h("small", detail)),
      icon("forward"),
    );

  function panel() {
    const { saved, rulesets } = desk.setup;
    const { playing, pieces, terrain } = desk.live.state;
    const scenarios = rulesets.filter((book) => book.scenario);
    const savedRow = (name) => row(name.replace(/\.toml$/, ""), null, () => opened(edit("open", { saved: name })));
    const scenarioRow = (book) => row(book.title, book.summary, () => opened(edit("scenario", { ruleset: book.id })));
    return [
      playing && anotherBattle(desk),
      heading(
        "Open a game",
        !playing && pieces.length + terrain.length > 0 && "It replaces what is set up. Undo brings that back.",
      ),
      playing && note("info", "To open one, begin another battle first."),
      group(
        "Saved games",
        saved.games.length
          ? h(".list", saved.games.map(savedRow))
          : h("p.muted", "Those that you save will be listed here."),
        !playing &&
          fileButton("open", "Open a game file", (file) => opened(sendFile("game", file)), { accept: ".toml" }),
      ),
      group("Ready scenarios", h(".list", scenarios.map(scenarioRow))),
    ];
  }

  function welcome() {
    return h(
      ".welcome",
      tableSketch(),
      h("h2", "Put the tape measure away"),
      h(
        "p.lead",
        "A camera watches the table. Ranges, cover and lines of sight appear on every phone, and the battle writes itself down.",
      ),
      h(
        ".ways",
        h(
          ".card.stack",
          h("h3", "About ten minutes"),
          h("b", "Set up a game"),
          h("p.muted.grow", "Rules, camera, terrain and forces, a step at a time."),
          h("button.primary", { onclick: () => desk.go("game") }, "Set up a game", icon("forward")),
        ),
        h(
          ".card.stack",
          h(
            ".row.top.grow",
            h(
              ".stack.grow",
              h("h3", "About two minutes"),
              h("b", "Quick measure"),
              h("p.muted", "One sheet, one photo, two taps. No tags."),
            ),
            phoneLink &&
              h(
                "figure.for-phone",
                h("img.qr", { src: phoneLink.qr, alt: "QR code for quick measure" }),
                h("figcaption", "On a phone"),
              ),
          ),
          h("a.button", { href: pageUrl("measure") }, icon("ruler"), "Quick measure"),
        ),
      ),
    );
  }

  return {
    async enter() {
      desk.cover(welcome());
      desk.refreshSetup();
      phoneLink = await attempt(get("/measure/link"));
      desk.redraw();
    },
    draw() {
      desk.cover(welcome());
      patch(element, panel());
    },
  };
}
