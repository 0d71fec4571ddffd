// Requests that change the world.

/** @import { Writes } from './answers.js' */
import { redraw } from './dom.js';
import { refresh } from './feed.js';

/** The writes of one form, of which one is under way at a time. */
export class Writer {
  /** @type {string | undefined} Why the last write failed. */
  problem;
  /** The HTTP status of the last write, or 0 if it got no answer. */
  status = 0;
  /** @type {AbortController | undefined} */
  #control;

  get busy() {
    return this.#control !== undefined;
  }

  /** Hangs up, which rolls back a write that is still waiting for the file's lock. */
  cancel() {
    this.#control?.abort();
    this.#control = undefined;
  }

  /**
   * Sends a write, in place of any that is under way.
   * @template {keyof Writes} R
   * @param {R} route @param {object} body
   * @returns {Promise<Writes[R] | undefined>} nothing if the write failed or was cancelled
   */
  async send(route, body) {
    this.cancel();
    const control = new AbortController();
    this.#control = control;
    this.problem = undefined;
    redraw();
    const { status, answer } = await put(route, body, control.signal);
    const failed = status === 0 || status >= 300;
    if (!control.signal.aborted) {
      this.#control = undefined;
      this.status = status;
      this.problem = failed ? answer.message : undefined;
    }
    refresh(); // even after a cancel, which may have come too late
    return failed || control.signal.aborted ? undefined : answer;
  }
}

/** @param {string} route @param {object} body @param {AbortSignal} signal */
async function put(route, body, signal) {
  try {
    const headers = { 'Content-Type': 'application/json' };
    const response = await fetch(`api/${route}`, { method: 'PUT', headers, body: JSON.stringify(body), signal });
    return { status: response.status, answer: response.status === 204 ? {} : await response.json() };
  } catch {
    return { status: 0, answer: { message: 'The server did not answer; is sqlecs serve still running?' } };
  }
}
