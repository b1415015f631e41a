// Prompts that this browser has answered without changing the game, so that a reload does not ask them again.

import { recall, remember } from "./remembered.js";

const MOST_KEPT = 300;

export function isSetAside(state, id) {
  return kept(state).includes(id);
}

export function setAside(state, ...ids) {
  keep(state, [...kept(state), ...ids].slice(-MOST_KEPT));
}

function kept(state) {
  const record = recall(keyOf(state), null);
  if (!record?.ids.length) return [];
  // A log never shrinks, so a shorter one is a new battle under an old name, as each run of the demo is.
  if (record.battle === state.battle && record.logged <= state.log_length) return record.ids;
  keep(state, []);
  return [];
}

function keep(state, ids) {
  remember(keyOf(state), { battle: state.battle, logged: state.log_length, ids });
}

function keyOf({ you }) {
  return `set-aside ${you.id}`;
}
