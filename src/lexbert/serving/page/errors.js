// The ways in which a request can fail, and what to tell the user.

import { t } from "./words.js";

export class OfflineError extends Error {}

/** The server replied with an error status. */
export class HttpError extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export function errorMessage(error) {
  if (error instanceof HttpError) return t.refused(error.message);
  return error instanceof Error ? error.message : String(error);
}
