// The ways in which a request can fail, and what to tell the user. The server's own sentences are never shown, since
// they are in English and in the terms of the command line.

/** @import { Coded } from "./types.js" */

import { language, t } from "./words.js";

/**
 * For each code of an error or a remark, its wording as [English, Chinese]. A value goes where its {name} is.
 * @type {Record<string, [string, string]>}
 */
const MESSAGES = await (await fetch(new URL("messages.json", import.meta.url))).json();

export class OfflineError extends Error {}

/** The server replied with an error status. */
export class HttpError extends Error {
  /** @param {Coded} reply */
  constructor(reply) {
    super(worded(reply), { cause: reply });
    this.code = reply.code ?? "";
    /** Whether the server only needs the user to choose something, so that nothing is wrong yet. */
    this.isQuestion = this.code.startsWith("choose_");
  }
}

/** @param {Coded} message */
export function worded({ code = "", values = {}, file, line }) {
  const wording = MESSAGES[code]?.[language === "zh" ? 1 : 0] ?? t.failed;
  const sentence = wording.replace(/{(\w+)}/g, (_, name) => shown(values[name]));
  return file && !code.startsWith("choose_") ? t.inFile(file, line ?? 0, sentence) : sentence;
}

/** @param {unknown} value */
function shown(value) {
  if (Array.isArray(value)) return t.list(value.slice(0, 30).map(String));
  return typeof value === "number" ? value.toLocaleString("en") : String(value);
}

/** @param {unknown} error */
export const errorMessage = (error) => (error instanceof Error ? error.message : String(error));
