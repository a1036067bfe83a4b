// Requests to the server, and the dialog that asks for its token.

/** @import { Query, Routes } from "./types.js" */

import { $, find, h } from "./dom.js";
import { HttpError, OfflineError } from "./errors.js";
import { t } from "./words.js";

/**
 * @param {string} route A method and a path, such as "GET workspace".
 * @param {Query} [query]
 * @param {unknown} [body] A file is sent as it is, and anything else as JSON.
 * @returns {Promise<Response>}
 */
async function send(route, query = {}, body = undefined) {
  const [method, path] = route.split(" ");
  const pairs = Object.entries(query).flatMap(([key, value]) => [value].flat().map((each) => [key, `${each ?? ""}`]));
  const token = sessionStorage.getItem("token");
  const isFile = body instanceof Blob;
  /** @type {Record<string, string>} */
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const url = `${path}?${new URLSearchParams(pairs.filter(([, value]) => value !== ""))}`;
  const reply = await fetch(url, { method, headers, body: isFile ? body : JSON.stringify(body) }).catch(() => {
    throw new OfflineError(t.offline);
  });
  if (reply.status === 401) {
    await askForToken(token);
    return send(route, query, body);
  }
  if (reply.ok) return reply;
  throw new HttpError(await reply.json().catch(() => ({})));
}

/**
 * Sends a request and returns its JSON reply. Throws an `HttpError` or an `OfflineError`.
 * @template {keyof Routes} Route
 * @param {Route} route
 * @param {Parameters<Routes[Route]>} request The query, then the body.
 * @returns {Promise<ReturnType<Routes[Route]>>}
 */
export async function call(route, ...request) {
  const [query, body] = request;
  return (await send(route, query, body)).json();
}

/**
 * Saves a reply as a file. A plain link could not send the token.
 * @param {string} fileName
 * @param {string} path
 * @param {Query} [query]
 */
export async function download(fileName, path, query) {
  const href = URL.createObjectURL(await (await send(`GET ${path}`, query)).blob());
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string | null} refusedToken */
async function askForToken(refusedToken) {
  if (refusedToken !== sessionStorage.getItem("token")) return; // the user has entered a new one since the request
  const dialog = find(HTMLDialogElement, "#token");
  $("#token-note").textContent = refusedToken ? t.wrongToken : t.tokenMore;
  if (!dialog.open) dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  const typed = find(HTMLInputElement, "input", dialog).value;
  sessionStorage.setItem("token", typed.replace(/[^ -~]/g, "").trim()); // other characters can make `fetch` throw
}
