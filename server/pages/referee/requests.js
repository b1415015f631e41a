// What the referee's page asks the server to change.

import { post, upload } from "../shared/api.js";
import { attempt, toast } from "../shared/controls.js";

const MOST_NOTES = 4;

/** A change in play. A refusal is shown, and gives undefined. */
export function change(kind, keys = {}) {
  return attempt(post("/changes", { kind, ...keys }));
}

/** An edit of the game as it is set up. */
export async function edit(kind, keys = {}) {
  return withNotes(await attempt(post("/setup/edits", { kind, ...keys })));
}

/** The function that sets one of the game's settings. */
export function setting(key) {
  return (value) => edit("settings", { values: { [key]: value } });
}

export async function sendFile(what, file, query = {}) {
  return withNotes(await attempt(upload(`/setup/files/${what}`, file, { name: file.name, ...query })));
}

function withNotes(answer) {
  const notes = answer?.notes ?? [];
  if (notes.length) toast(notes.slice(0, MOST_NOTES).join(" ") + (notes.length > MOST_NOTES ? " \u2026" : ""), "warn");
  return answer;
}
