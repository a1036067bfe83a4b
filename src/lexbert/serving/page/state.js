// The server's state, which every tab polls, and this tab's place, which is in its address.

import { call } from "./api.js";

const BUSY_MS = 400;
const IDLE_MS = 1500;

/** The reply of `GET /workspace`. */
export const workspace = {};

/** It gets `change` when the workspace has changed, and `poll` with any error as its detail. */
export const events = new EventTarget();

let timer;
let known;

/** Ask now. Whoever waits for it gets a workspace that is no older than the call. */
export async function poll() {
  const asked = call("GET", "workspace").then((reply) => {
    if (reply.revision < workspace.revision) return;
    Object.assign(workspace, reply);
    const isNews = known !== JSON.stringify(reply);
    known = JSON.stringify(reply);
    if (isNews) events.dispatchEvent(new Event("change"));
  });
  const error = await asked.catch((error) => error);
  if (error) known = null; // what failed meanwhile is asked for again
  events.dispatchEvent(new CustomEvent("poll", { detail: error }));
  clearTimeout(timer);
  timer = setTimeout(poll, !error && workspace.collections.some((each) => each.stale) ? BUSY_MS : IDLE_MS);
}

export const hashParams = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The one in the address, or else the newest. */
export function currentCollection() {
  return workspace.collections.find((each) => String(each.id) === hashParams().collection) ?? workspace.collections[0];
}

export function hashFor(view, more = {}) {
  const pairs = Object.entries({ view, collection: currentCollection()?.id, ...more });
  return `#${new URLSearchParams(pairs.filter(([, value]) => value))}`;
}

export function navigate(view, more) {
  location.hash = hashFor(view, more);
}
