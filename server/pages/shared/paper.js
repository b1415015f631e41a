// The size of paper that this browser's printer takes.

import { choice } from "./controls.js";
import { recall, remember } from "./remembered.js";

const PAPERS = [
  ["a4", "A4"],
  ["letter", "Letter"],
];

export function paper() {
  return recall("paper", /-(US|CA|MX)$/.test(navigator.language) ? "letter" : "a4");
}

export function paperChoice(redraw) {
  return choice("Paper", PAPERS, paper(), (chosen) => {
    remember("paper", chosen);
    redraw();
  });
}
