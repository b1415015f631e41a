// The sliders, the buttons and their keys.

import { iconButton } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";

export const turnName = ({ turn }) => (turn ? `Turn ${turn}` : "Set-up");

/** Gives the function that redraws it. */
export function mountTransport(element, reel, playback) {
  let dragging = false;
  const byHand = (move) => {
    playback.pause();
    move();
  };
  const keys = {
    " ": () => playback.toggle(),
    ArrowLeft: () => byHand(() => reel.nudge(-1)),
    ArrowRight: () => byHand(() => reel.nudge(1)),
    ArrowUp: () => byHand(() => reel.goToTurn(reel.moment.turnIndex - 1)),
    ArrowDown: () => byHand(() => reel.goToTurn(reel.moment.turnIndex + (endsTurn(reel.moment) ? 1 : 0))),
    Home: () => byHand(() => reel.goTo(0)),
    End: () => byHand(() => reel.goTo(reel.outline.length - 1)),
  };
  addEventListener("keydown", (event) => {
    if (!reel.moment || !(event.key in keys) || isSpokenFor(event)) return;
    event.preventDefault();
    keys[event.key]();
  });
  element.addEventListener("pointerdown", (event) => {
    dragging = event.target.type === "range";
  });
  for (const name of ["pointerup", "pointercancel"]) {
    addEventListener(name, () => {
      dragging = false;
    });
  }

  function slider(label, count, reading, go) {
    const oninput = ({ currentTarget: { valueAsNumber: index } }) => byHand(() => go(index));
    const range = {
      type: "range",
      min: 0,
      max: count - 1,
      "aria-label": label,
      "aria-valuetext": reading,
      oninput,
    };
    return [h("span.eyebrow", label), h("input", { ...range, disabled: count < 2 }), h("span.reading", reading)];
  }

  return () => {
    const { turnIndex, steps, stepIndex } = reel.moment;
    const { turns } = reel.outline;
    const turn = turns[turnIndex].turn;
    const [name, label] = playback.playing ? ["pause", "Pause"] : ["play", "Play"];
    const speed = {
      "aria-label": `Speed: ${playback.speed}×`,
      onclick: () => playback.changeSpeed(),
    };
    patch(
      element,
      h(
        ".sliders",
        slider("Turn", turns.length, turn ? `${turn} of ${turns[turns.length - 1].turn}` : "Set-up", (index) =>
          reel.goToTurn(index),
        ),
        slider("Event", steps.length, `${stepIndex + 1} of ${steps.length}`, (index) => reel.goTo(steps[index].last)),
      ),
      h(
        ".row.buttons",
        iconButton("back", "Previous event", keys.ArrowLeft, {
          disabled: reel.atStart,
        }),
        iconButton(name, label, keys[" "], { class: "primary" }),
        iconButton("forward", "Next event", keys.ArrowRight, {
          disabled: reel.atEnd,
        }),
        h("button.round.speed", speed, `${playback.speed}×`),
      ),
    );
    // A slider in the hand is ahead of the map, and must not be pulled back.
    element.querySelectorAll("input").forEach((input, index) => {
      if (!(dragging && input === document.activeElement)) input.value = [turnIndex, stepIndex][index];
    });
  };
}

function endsTurn({ steps, stepIndex }) {
  return stepIndex === steps.length - 1;
}

/** The map, a slider, a list of choices and a plain button each keep the keys that they answer to. */
function isSpokenFor({ key, target, defaultPrevented, altKey, ctrlKey, metaKey }) {
  if (defaultPrevented || altKey || ctrlKey || metaKey || target.matches("select")) return true;
  return key === " " ? target.matches("#bar button, #tabs button, .speed, .map button") : target.matches("input");
}
