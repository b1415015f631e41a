// What waits for this player's word, whichever screen is open: a move under fire, a hidden thing found out,
// or a question from the camera.

import { note } from "../controls.js";
import { h } from "../dom.js";
import { pathLength } from "../map/plane.js";
import { tellOfPhoto } from "../photo.js";
import { isSetAside, setAside } from "../set-aside.js";
import { missedByPhoto } from "../sightings.js";
import { percent } from "../words.js";

/** Yes and no, for each kind of question that the camera asks. */
export const ANSWERS = {
  gone: ["A casualty", "Still there"],
  inside: ["Gone inside", "No"],
  terrain: ["It has moved", "Leave it"],
  photo: ["Use the photo", "Discard it"],
};

export function notices(play) {
  const { interrupted, alerts, camera, you, turn } = play.state;
  const unsettled = (id, card) => {
    const settle = () => {
      setAside(play.state, id);
      play.redraw();
    };
    return !isSetAside(play.state, id) && h(".stack", { key: id }, card(settle));
  };
  const moves = interrupted.filter(({ name }) => play.mayChange(play.live.piece(name)));
  return [
    moves.map((move) => unsettled(`move ${move.number}`, (settle) => underFire(play, move, settle))),
    // The referee's page has its own place for these.
    you.role === "player" && [
      alerts.map((one) => unsettled(`${turn} ${one.text}`, (settle) => foundOut(one, settle))),
      camera.questions.slice(0, 1).map((question) => cameraAsks(play, question)),
      missedNotice(play),
    ],
  ];
}

function underFire(play, { name, along_mm: alongMm }, settle) {
  const piece = play.live.piece(name);
  const restMm = Math.max(0, pathLength(piece.paths_mm.slice(-1)[0] ?? []) - alongMm);
  const halt = async () => (await play.change("halt", { name, along_mm: alongMm })) && play.home();
  const where = `${play.length(alongMm)} into its move, with ${play.length(restMm)} to go.`;
  return [
    note("warn", h("b", `${name} ${piece.casualty ? "fell" : "came under fire"} `), where),
    h(
      ".row",
      h("button", { onclick: settle }, piece.casualty ? "Leave it" : "Carry on"),
      h("button.strong.grow", { onclick: halt, disabled: play.busy }, "End the move there"),
    ),
  ];
}

function foundOut({ text, chance }, settle) {
  const odds = chance !== null && ` (${percent(chance)})`;
  return [
    note("warn", h("b", text), odds, " Only your side is told: say so at the table."),
    h("button", { onclick: settle }, "I have said so"),
  ];
}

function missedNotice(play) {
  const missed = missedByPhoto(play.state);
  if (!missed) return null;
  const settle = () => {
    setAside(play.state, ...missed.ids);
    play.redraw();
  };
  const said = note("warn", h("b", "Not found in the photo: "), missed.text);
  return h(".stack", { key: "missed" }, said, h("button", { onclick: settle }, "Play on"));
}

function cameraAsks(play, { id, kind, text }) {
  const answer = (yes) => async () => tellOfPhoto(await play.send("/camera/answers", { question: id, yes }));
  const button = (word, yes) => h("button.grow", { onclick: answer(yes), disabled: play.busy }, word);
  const [yes, no] = ANSWERS[kind];
  return h(".stack", { key: id }, note("warn", h("b", text)), h(".row", button(no, false), button(yes, true)));
}
