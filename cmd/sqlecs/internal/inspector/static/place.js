// The place is the view and all its settings. It is the URL's fragment: #plot?x=position.x&y=position.y&at=monday.
//
// Settings are changed in one of two ways, as in the browser's own History API. A push adds an entry to the browser's
// history, which Back undoes. A replace changes the current entry.

import { redraw } from './dom.js';

/** @typedef {Record<string, string | number | undefined>} Settings Those that are empty or 0 are left out. */

function parse(/** @type {string} */ fragment) {
  const [, view, search] = /^#?([^?]*)\??(.*)$/s.exec(fragment) ?? [];
  /** @type {Record<string, string | undefined>} */
  const settings = Object.fromEntries(new URLSearchParams(search));
  return { view, settings };
}

/** What the page shows. The URL may be a moment behind: see replaceSettingsThrottled. */
let place = parse(location.hash);

export const here = () => place;

/** Whether the page shows a snapshot. */
export const inPast = () => Boolean(place.settings.at);

export function encode(/** @type {Settings} */ settings) {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(settings)) if (value) search.set(name, String(value));
  return search.size > 0 ? `?${search}` : '';
}

/**
 * Returns a link. It stays at this point of the timeline, unless its settings have an `at` of their own.
 * @param {string} view @param {Settings} [settings]
 */
export const link = (view, settings = {}) => `#${view}${encode({ at: place.settings.at, ...settings })}`;

export const entityLink = (/** @type {number | string} */ entity) => link('entity', { entity });

/** Returns a link to this view with some settings changed. */
export const linkWith = (/** @type {Settings} */ changes) => link(place.view, { ...place.settings, ...changes });

/** Goes to a link, in a new entry of history. */
export function go(/** @type {string} */ href) {
  writeURL();
  location.hash = href;
  arrive();
}

/** Changes some of this view's settings, in a new entry of history. */
export const pushSettings = (/** @type {Settings} */ changes) => go(linkWith(changes));

let urlIsBehind = false;

/** Changes some of this view's settings, within the current entry of history. */
export function replaceSettings(/** @type {Settings} */ changes) {
  replaceSettingsThrottled(changes);
  writeURL();
}

/** Browsers ignore a page that changes its URL more often than this allows, in milliseconds. */
const leastTimeBetweenWrites = 120;
let throttled = false;

/** Replaces settings that may change many times a second, as in a drag. The URL follows a moment later. */
export function replaceSettingsThrottled(/** @type {Settings} */ changes) {
  place = parse(linkWith(changes));
  urlIsBehind = true;
  writeSoon();
  redraw();
}

/** Replaces settings once the drawing that is under way has ended, unless the page has moved on by then. */
export function replaceSettingsAfterDrawing(/** @type {Settings} */ changes) {
  const drawn = place;
  queueMicrotask(() => place === drawn && replaceSettings(changes));
}

function writeSoon() {
  if (throttled || !urlIsBehind) return;
  writeURL();
  throttled = true;
  setTimeout(() => {
    throttled = false;
    writeSoon();
  }, leastTimeBetweenWrites);
}

function writeURL() {
  if (urlIsBehind && history.state === entry) history.replaceState(entry, '', linkWith({}));
  urlIsBehind = false;
}

/** Returns the id of the current entry of history. A new entry is given one. */
function identifyEntry() {
  if (typeof history.state !== 'string') history.replaceState(Math.random().toString(36), '');
  return /** @type {string} */ (history.state);
}

let entry = identifyEntry();

export const currentEntry = () => entry;

/** @type {((left: string) => void)[]} */
const listeners = [];

/** Has a function called when the page moves to another entry of history, before that entry is drawn. */
export const onNavigate = (/** @type {(left: string) => void} */ listener) => listeners.push(listener);

function arrive() {
  if (history.state === entry) return;
  const left = entry;
  entry = identifyEntry();
  place = parse(location.hash);
  urlIsBehind = false;
  for (const listener of listeners) listener(left);
  redraw();
}

addEventListener('popstate', arrive); // a link to a fragment fires this too
addEventListener('hashchange', arrive);
addEventListener('click', writeURL, { capture: true }); // before a link is followed
