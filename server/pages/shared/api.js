// Requests to /api/v1, as the role that this page was opened for.

const ROLE = new URLSearchParams(location.search).get("as");
const PAUSES_MS = [300, 1000, 2500];
const PATIENCE_MS = 10_000;
const UPLOAD_PATIENCE_MS = 90_000;
const SAME_TRY_MS = 60_000;

/** Changes whose fate is unknown. If the user tries one again it carries the same id, and is recorded once. */
const unanswered = new Map();

/** The server's own words for a refusal. The status is 0 where it could not be reached. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function url(path, query = {}) {
  const pairs = Object.entries({ ...query, as: ROLE }).filter(([, value]) => value !== null && value !== undefined);
  return `/api/v1${path}?${new URLSearchParams(pairs)}`;
}

/** The address of another page, for the same role. */
export function pageUrl(name) {
  return ROLE ? `/${name}?${new URLSearchParams({ as: ROLE })}` : `/${name}`;
}

export function get(path, query) {
  return request(url(path, query), {}, PATIENCE_MS);
}

export async function post(path, body = {}) {
  const text = JSON.stringify(body);
  const change = `${path} ${text}`;
  const earlier = unanswered.get(change);
  const id = earlier && Date.now() - earlier.atMs < SAME_TRY_MS ? earlier.id : requestId();
  unanswered.delete(change);
  const headers = { "Content-Type": "application/json", "Idempotency-Key": id };
  try {
    return await request(url(path), { method: "POST", headers, body: text }, PATIENCE_MS);
  } catch (refusal) {
    if (refusal.status === 0 || refusal.status === 507) unanswered.set(change, { id, atMs: Date.now() });
    throw refusal;
  }
}

/** Posts a File or Blob as the request's body. */
export function upload(path, file, query) {
  const headers = { "X-Tablesight": "1", "Idempotency-Key": requestId() };
  return request(url(path, query), { method: "POST", headers, body: file }, UPLOAD_PATIENCE_MS);
}

async function request(address, options, patienceMs) {
  for (const pauseMs of PAUSES_MS) {
    try {
      return await attempt(address, options, patienceMs);
    } catch (refusal) {
      if (refusal.status !== 0) throw refusal;
    }
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
  return attempt(address, options, patienceMs);
}

async function attempt(address, options, patienceMs) {
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), patienceMs);
  let response;
  let text;
  try {
    response = await fetch(address, { ...options, signal: giveUp.signal });
    text = await response.text();
  } catch {
    throw new Refusal("The table's computer did not answer. Check the Wi-Fi, and try again.", 0);
  } finally {
    clearTimeout(timer);
  }
  const answer = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok) return answer;
  throw new Refusal(answer?.error ?? `The table's computer refused that (${response.status}).`, response.status);
}

// crypto.randomUUID exists only over HTTPS.
function requestId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
