// Light or dark. Importing this module applies the choice.

import { recall, remember } from "./remembered.js";

export const THEMES = ["auto", "light", "dark"];

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function chosenTheme() {
  return recall("theme", "auto");
}

export function chooseTheme(theme) {
  remember("theme", theme);
  apply();
}

function apply() {
  const dark = chosenTheme() === "auto" ? prefersDark.matches : chosenTheme() === "dark";
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

prefersDark.addEventListener("change", apply);
apply();
