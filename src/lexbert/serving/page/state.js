// Shared state: the server's workspace, which every tab polls, and this tab's view, which is in its URL's hash.

/** @import { Workspace } from "./types.js" */

import { call } from "./api.js";

const TAGGING_POLL_MS = 400;
const IDLE_POLL_MS = 1500;

/**
 * The latest reply to `GET /workspace`. It is empty until the first one arrives.
 * @type {Workspace}
 */
export const workspace = {
  revision: 0,
  lexicon_revision: 0,
  model: "",
  file: "",
  types: [],
  lexicon_types: [],
  takes_evidence: false,
  collections: [],
  problem: null,
  reviews: { count: 0, agreed: 0, recent: 0, recent_agreed: 0 },
  is_export: false,
  commands: [],
  max_file_bytes: Infinity,
  last_edit: null,
  undone: null,
};

export const isLoaded = () => workspace.revision > 0;

/** Fires "change" when the workspace has changed, and "poll" after every poll. */
export const events = new EventTarget();

/** Why the last poll failed, or empty if it did not. */
export let pollError = "";

let timer = 0;
let lastReply = "";

/** Fetches the workspace now, and schedules the next poll. After it, `workspace` is at least as new as the call. */
export async function poll() {
  try {
    update(await call("GET workspace"));
    pollError = "";
  } catch (error) {
    pollError = error instanceof Error ? error.message : String(error);
    lastReply = ""; // the next reply then counts as a change, so the view repeats any request that failed
  }
  events.dispatchEvent(new Event("poll"));
  clearTimeout(timer);
  const isTagging = !pollError && workspace.collections.some((each) => each.stale);
  timer = setTimeout(poll, isTagging ? TAGGING_POLL_MS : IDLE_POLL_MS);
}

/** @param {Workspace} reply */
function update(reply) {
  if (reply.revision < workspace.revision) return; // replies can arrive out of order
  Object.assign(workspace, reply);
  const hasChanged = lastReply !== JSON.stringify(reply);
  lastReply = JSON.stringify(reply);
  if (hasChanged) events.dispatchEvent(new Event("change"));
}

export const hashParams = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The collection in the URL, or else the newest, if there is any. */
export function currentCollection() {
  return workspace.collections.find((each) => String(each.id) === hashParams().collection) ?? workspace.collections[0];
}

/**
 * The URL hash of a view of the current collection.
 * @param {string} view
 * @param {Record<string, string | number>} [params] Those that are empty or 0 are left out.
 */
export function hashFor(view, params = {}) {
  const pairs = Object.entries({ view, collection: currentCollection()?.id, ...params });
  return `#${new URLSearchParams(pairs.flatMap(([key, value]) => (value ? [[key, String(value)]] : [])))}`;
}

/**
 * @param {string} view
 * @param {Record<string, string | number>} params
 */
export function navigate(view, params) {
  location.hash = hashFor(view, params);
}
