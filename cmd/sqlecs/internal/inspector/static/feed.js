// A view calls watch for whatever it shows. That is asked for again and again, until a drawing leaves it out.

/** @import { Answers, Problem } from './answers.js' */
import { redraw } from './dom.js';
import { encode } from './place.js';

/** The least rest between two requests, in milliseconds. */
const rests = /** @type {Record<string, number | undefined>} */ ({ plot: 80, world: 1000, count: 1000 });
const usualRest = 400;
const slowAfter = 400;

export const connection = { paused: false, lost: false };

/** @template T */
export class Feed {
  /** @type {T | undefined} The last answer. It outlasts a problem, such as the death of the entity on screen. */
  data;
  /** @type {Problem | undefined} */
  problem;
  /** Whether this request has had its first answer or problem. */
  answered = false;
  slow = false;
  cancelled = false;
  #control = new AbortController();

  /** @param {string} url @param {number} rest @param {T} [data] to show meanwhile */
  constructor(url, rest, data) {
    this.url = url;
    this.rest = rest;
    this.data = data;
    this.restart();
  }

  /** Closes the request's connection, which ends its transaction. */
  cancel() {
    this.#control.abort();
    this.cancelled = true;
    this.slow = false;
  }

  restart() {
    this.#control.abort();
    this.#control = new AbortController();
    this.cancelled = false;
    void this.#follow(this.#control.signal);
  }

  async #follow(/** @type {AbortSignal} */ signal) {
    for (let edition = ''; !signal.aborted; ) {
      const began = performance.now();
      if (!edition || !(connection.paused || document.hidden)) edition = await this.#ask(edition, signal);
      // Resting for as long as the answer took leaves the machine, and the file, to the program that is running.
      const rest = Math.max(edition ? this.rest : 1000, performance.now() - began);
      await new Promise((wake) => setTimeout(wake, rest));
    }
  }

  /** @param {string} edition @param {AbortSignal} signal @returns the edition that the page now shows */
  async #ask(edition, signal) {
    const timer = setTimeout(() => {
      this.slow = !signal.aborted;
      redraw();
    }, slowAfter);
    let changed = true;
    try {
      const response = await fetch(this.url, { signal, headers: edition ? { 'If-None-Match': edition } : {} });
      changed = response.status !== 304;
      if (changed) {
        const body = await response.json();
        this.problem = response.ok ? undefined : body;
        if (response.ok) this.data = body;
        else if (!this.answered) this.data = undefined;
        this.answered = true;
      }
      edition = response.headers.get('ETag') ?? '';
      changed ||= connection.lost;
      connection.lost = false;
    } catch {
      if (signal.aborted) return '';
      connection.lost = true;
    } finally {
      clearTimeout(timer);
    }
    changed ||= this.slow;
    this.slow = false;
    if (changed) redraw();
    return edition;
  }
}

/** @type {Map<string, Feed<any>>} */
const feeds = new Map();
/** @type {Set<string>} */
const watched = new Set();

/**
 * Returns the feed of a request. One page of a list stays on screen until the next has come.
 * @template {keyof Answers} R
 * @param {R} route
 * @param {import('./place.js').Settings} [settings]
 * @returns {Feed<Answers[R]>}
 */
export function watch(route, settings = {}) {
  const url = `api/${route}${encode(settings)}`;
  const list = route + encode({ ...settings, skip: 0 });
  let feed = feeds.get(list);
  if (feed?.url !== url) {
    feed?.cancel();
    feed = new Feed(url, rests[route] ?? usualRest, feed?.data);
    feeds.set(list, feed);
  }
  watched.add(list);
  return feed;
}

/** Ends the feeds that nothing has watched since the last sweep. */
export function sweep() {
  for (const [list, feed] of feeds) {
    if (watched.has(list)) continue;
    feed.cancel();
    feeds.delete(list);
  }
  watched.clear();
}

/** Asks for everything on screen now, even while paused. */
export function refresh() {
  for (const feed of feeds.values()) feed.restart();
  redraw();
}
