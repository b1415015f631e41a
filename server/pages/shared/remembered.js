// What this browser remembers. Storage may be switched off, and then choices last only as long as the page.

const fallback = new Map();

export function recall(key, otherwise) {
  if (fallback.has(key)) return fallback.get(key);
  try {
    return JSON.parse(localStorage.getItem(`tablesight.${key}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(`tablesight.${key}`, JSON.stringify(value));
  } catch {
    fallback.set(key, value);
  }
}
