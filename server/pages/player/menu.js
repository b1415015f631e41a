// The game as a whole: its turn and conditions, its log, and this phone's own settings.

import { get, pageUrl, url } from "../shared/api.js";
import { attempt, choice, field, iconButton, switchField, toggle } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { mountLog } from "../shared/history.js";
import { section } from "../shared/play/parts.js";
import { chooseTheme, chosenTheme, THEMES } from "../shared/theme.js";
import { capitalised } from "../shared/words.js";

const TABS = [
  ["game", "Game"],
  ["log", "Log"],
  ["phone", "This phone"],
];

/** Gives the function that redraws it. */
export function mountMenu(element, play, close) {
  const log = h(".stack", { keep: true });
  const [head, body] = [h("header.play-head"), h(".play-body")];
  let tab = "game";
  let link = null;

  async function choose(chosen) {
    tab = chosen;
    draw();
    if (tab !== "phone") return;
    link = (await attempt(get("/links")))?.links.find(({ id }) => id === play.state.you.id);
    draw();
  }

  function draw() {
    if (!play.state) return;
    const content = { game: () => game(play), log: () => log, phone: () => phone(play, link, draw) };
    patch(
      head,
      h(".row", h("h2.grow.clipped", play.book.title), iconButton("close", "Close", close)),
      choice("About the game", TABS, tab, choose, "tabs"),
    );
    patch(body, content[tab]());
  }

  element.append(head, body);
  mountLog(log, play.live);
  return draw;
}

function game(play) {
  const { state, book } = play;
  const change = (key) => (value) => ({ kind: "conditions", values: { [key]: value } });
  const conditions = Object.entries(book.conditions).map(([key, declared]) =>
    switchField(declared, ...play.setting(`condition: ${key}`, state.conditions[key], change(key))),
  );
  const phase = book.sequence.find(({ name }) => name === state.phase);
  return [
    phase && h("p", h("b", `${phase.name}. `), phase.help),
    state.you.powers && nextTurn(play),
    state.camera?.demo && play.mayAct && demo(play),
    conditions.length > 0 && section("Conditions", h("fieldset", { disabled: !state.you.powers }, conditions)),
    h(
      ".row",
      h("a.button.grow", { href: pageUrl("replay") }, "Replay"),
      h("a.button.grow", { href: url("/report.html") }, "Battle report"),
    ),
    h("a.button", { href: pageUrl("measure") }, "Quick measure, without tags"),
    h("small", `Scale: ${book.scale}. ${book.credit}`),
  ];
}

function nextTurn(play) {
  const { turn, side, phase } = play.state.next_turn;
  const text = `${play.state.playing ? "Next" : "Start"}: ${[`turn ${turn}`, side, phase].filter(Boolean).join(", ")}`;
  return h(
    ".row",
    h("button.primary.grow", { onclick: () => play.busy || play.send("/changes", play.state.next_turn) }, text),
  );
}

function demo(play) {
  const label = "The demo plays by itself";
  return field(
    label,
    null,
    toggle(label, play.state.camera.demo.playing, (playing) => play.send("/camera/demo", { playing })),
  );
}

function phone(play, link, redraw) {
  const themes = THEMES.map((theme) => [theme, capitalised(theme)]);
  const choose = (theme) => {
    chooseTheme(theme);
    redraw();
  };
  const { side } = play.state.you;
  const purpose = side
    ? `Whoever scans this plays ${side}, and sees what it has hidden.`
    : "Whoever scans this sees what you see.";
  return [
    field("Colours", null, choice("Colours", themes, chosenTheme(), choose)),
    link &&
      section(
        "Bring in another phone",
        h(".row", h("img.qr", { src: link.qr, alt: "This page's link, as a QR code" }), h("small", purpose)),
      ),
  ];
}
