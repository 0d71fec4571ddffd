// A view calls watch for whatever it shows. That is asked for again and again, until a drawing leaves it out.

/** @import { Answers, Problem } from './answers.js' */
/** @import { Settings } from './place.js' */
import { redraw } from './dom.js';
import { encode, here } from './place.js';

/** @type {Record<string, number | undefined>} For each route, the least rest between two requests, in milliseconds. */
const rests = {
  plot: 80,
  world: 1000, count: 1000, snapshots: 1000, series: 1000, diff: 1000, changes: 1000,
  names: 5000, colour: 5000,
};
const usualRest = 400;
/** A snapshot changes only if it is dropped, or the types do. */
const restInPast = 2000;
/** After so long, a request gets a spinner and a Cancel button. */
const slowAfter = 400;

export const connection = { paused: false, lost: false };

/**
 * A feed polls one URL, and holds its latest answer. It redraws the page when that changes.
 * @template T
 */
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

  /** @param {string} key @param {string} url @param {number} rest @param {T} [data] to show until the first answer */
  constructor(key, url, rest, data) {
    this.key = key;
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
    for (let etag = ''; !signal.aborted; ) {
      const began = performance.now();
      if (!etag || !(connection.paused || document.hidden)) etag = await this.#ask(etag, signal);
      // Resting for as long as the answer took leaves the machine, and the file, to the program that is running.
      const rest = Math.max(etag ? this.rest : 1000, performance.now() - began);
      await new Promise((wake) => setTimeout(wake, rest));
    }
  }

  /** @param {string} etag @param {AbortSignal} signal @returns the ETag of what the page now shows */
  async #ask(etag, signal) {
    const timer = setTimeout(() => {
      this.slow = !signal.aborted;
      redraw();
    }, slowAfter);
    let changed = true;
    try {
      const response = await fetch(this.url, { signal, headers: etag ? { 'If-None-Match': etag } : {} });
      changed = response.status !== 304;
      if (changed) {
        const body = await response.json();
        this.problem = response.ok ? undefined : body;
        if (response.ok) this.data = body;
        else if (!this.answered) this.data = undefined;
        this.answered = true;
      }
      etag = response.headers.get('ETag') ?? '';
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
    return etag;
  }
}

/** @type {Map<string, Feed<any>>} */
const feeds = new Map();
/** @type {Set<string>} */
const watched = new Set();

/**
 * Requests that differ only in these settings share a key, as two pages of one query do. The newer feed then replaces
 * the older, and shows its answer until it has its own. So paging, sorting and moving in time do not blank the view.
 */
const leftOutOfKey = { skip: 0, around: 0, sort: '', order: '', text: '', from: '', at: '' };

/**
 * Returns the feed of a request about the timeline's point.
 * @template {keyof Answers} R
 * @param {R} route @param {Settings} [settings]
 * @returns {Feed<Answers[R]>}
 */
export const watch = (route, settings = {}) => feedOf('timeline', route, { ...settings, at: here().settings.at });

/**
 * Returns the feed of a request about the present, wherever the timeline is.
 * @template {keyof Answers} R
 * @param {R} route @param {Settings} [settings]
 * @returns {Feed<Answers[R]>}
 */
export const watchPresent = (route, settings = {}) => feedOf('present', route, settings);

/**
 * @param {'timeline' | 'present'} follows keeps the keys of watch apart from those of watchPresent
 * @param {string} route @param {Settings} settings
 */
function feedOf(follows, route, settings) {
  const url = `api/${route}${encode(settings)}`;
  const key = `${follows} ${route}${encode({ ...settings, ...leftOutOfKey })}`;
  let feed = feeds.get(key);
  if (feed?.url !== url) {
    feed?.cancel();
    feed = new Feed(key, url, settings.at ? restInPast : (rests[route] ?? usualRest), feed?.data);
    feeds.set(key, feed);
  }
  watched.add(key);
  return feed;
}

/** Whether anything on screen is still waiting for its first answer. */
export const loading = () => [...feeds.values()].some((feed) => !feed.answered && !feed.cancelled);

/** Whether some answer on screen is that of an earlier request, and has been so for a while. */
export const outdated = () =>
  [...feeds.values()].some((feed) => feed.data && !feed.answered && (feed.slow || feed.cancelled));

/** Ends the feeds that nothing has watched since the last sweep. */
export function sweep() {
  for (const [key, feed] of feeds) {
    if (watched.has(key)) continue;
    feed.cancel();
    feeds.delete(key);
  }
  watched.clear();
}

/** Asks for everything on screen now, even while paused. */
export function refresh() {
  for (const feed of feeds.values()) feed.restart();
  redraw();
}
