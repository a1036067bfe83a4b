// Shared state: the server's workspace, which every tab polls, and this tab's view, which is in its URL's hash.

/** @import { Collection, Workspace } from "./types.js" */

import { call } from "./api.js";
import { errorMessage } from "./errors.js";

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 1500;

/**
 * What the workspace is while the server has no model.
 * @type {Workspace}
 */
const EMPTY = {
  model: null,
  projects: null,
  max_file_bytes: Infinity,
  training: null,
  has_candidate: false,
  has_previous: false,
  learns_in_seconds: false,
  cannot_learn: null,
  revision: 0,
  lexicon_revision: 0,
  file: "",
  types: [],
  lexicon_types: [],
  cue_types: [],
  has_ids: false,
  takes_evidence: false,
  collections: [],
  coded_problem: null,
  reviews: { count: 0, agreed: 0 },
  last_edit: null,
  undone: null,
};

/** The latest reply to `GET /workspace`. */
export const workspace = { ...EMPTY };

export const isLoaded = () => lastAnswered > 0;
export const hasModel = () => workspace.revision > 0;

/** Fires "change" when more has changed than the progress of training, and "poll" after every poll. */
export const events = new EventTarget();

/** Why the last poll failed, or empty if it did not. */
export let pollError = "";

let timer = 0;
let lastReply = "";
let lastAsked = 0;
let lastAnswered = 0;

/** Fetches the workspace now, and schedules the next poll. After it, `workspace` is at least as new as the call. */
export async function poll() {
  try {
    update(++lastAsked, await call("GET workspace"));
    pollError = "";
  } catch (error) {
    pollError = errorMessage(error);
    lastReply = ""; // the next reply then counts as a change, so the view repeats any request that failed
  }
  events.dispatchEvent(new Event("poll"));
  clearTimeout(timer);
  const isBusy = !pollError && (isTraining() || workspace.collections.some((each) => each.stale));
  timer = setTimeout(poll, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
}

/**
 * @param {number} number That of the request, since replies can arrive out of order.
 * @param {Partial<Workspace>} reply
 */
function update(number, reply) {
  if (number < lastAnswered) return;
  lastAnswered = number;
  Object.assign(workspace, EMPTY, reply);
  const thisReply = JSON.stringify({ ...reply, training: isTraining() });
  const hasChanged = lastReply !== thisReply;
  lastReply = thisReply;
  if (hasChanged) events.dispatchEvent(new Event("change"));
}

export const isTraining = () => Boolean(workspace.training && !workspace.training.failure);

export const hashParams = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The collection in the URL, or the newest if it names none. Once it is deleted, no other takes its place unasked. */
export function currentCollection() {
  const { collection } = hashParams();
  return workspace.collections.find((each) => !collection || String(each.id) === collection);
}

/** @param {Collection} collection */
export const titleOf = ({ name, sheet }) => (sheet ? `${name} · ${sheet}` : name);

/** @param {Collection} collection What the names of its downloads start with. */
export const stemOf = ({ name, sheet }) => name.replace(/\.\w+$/, "") + (sheet ? `-${sheet}` : "");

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
