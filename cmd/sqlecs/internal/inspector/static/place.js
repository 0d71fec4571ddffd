// The view and all its settings are in the URL's fragment: #plot?x=position.x&y=position.y&at=monday.

import { redraw } from './dom.js';

/** @typedef {Record<string, string | number | undefined>} Settings Those that are empty or 0 are left out. */

function parse(/** @type {string} */ fragment) {
  const [, view, search] = /^#?([^?]*)\??(.*)$/s.exec(fragment) ?? [];
  /** @type {Record<string, string | undefined>} */
  const settings = Object.fromEntries(new URLSearchParams(search));
  return { view, settings };
}

/** What the page shows. The URL may be a moment behind: see amendOften. */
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

/** Goes to a link, as a step that Back undoes. */
export function go(/** @type {string} */ href) {
  writeURL();
  location.hash = href;
  arrive();
}

/** Changes some of this view's settings, as a step that Back undoes. */
export const adjust = (/** @type {Settings} */ changes) => go(linkWith(changes));

/** Whether the URL is behind the page. */
let unwritten = false;

/** Is adjust for a change that is too small for a step of its own. */
export function amend(/** @type {Settings} */ changes) {
  amendOften(changes);
  writeURL();
}

/** Browsers ignore a page that changes its URL more often than this allows, in milliseconds. */
const restBetweenWrites = 120;
let resting = false;

/** Is amend for changes that may come many times a second, as in a drag. The URL follows a moment later. */
export function amendOften(/** @type {Settings} */ changes) {
  place = parse(linkWith(changes));
  unwritten = true;
  writeSoon();
  redraw();
}

/** Is amend for a view that is being drawn. It does nothing if the page has moved on by the time the drawing ends. */
export function amendAfterDrawing(/** @type {Settings} */ changes) {
  const drawn = place;
  queueMicrotask(() => place === drawn && amend(changes));
}

function writeSoon() {
  if (resting || !unwritten) return;
  writeURL();
  resting = true;
  setTimeout(() => {
    resting = false;
    writeSoon();
  }, restBetweenWrites);
}

function writeURL() {
  if (unwritten && history.state === step) history.replaceState(step, '', linkWith({}));
  unwritten = false;
}

/** Returns the name of the browser's present step of history. A new step is given one. */
function nameStep() {
  if (typeof history.state !== 'string') history.replaceState(Math.random().toString(36), '');
  return /** @type {string} */ (history.state);
}

let step = nameStep();

export const currentStep = () => step;

/** @type {((left: string) => void)[]} */
const listeners = [];

/** Has a function called when the page takes another step of history, while the document still shows the one it left. */
export const onStep = (/** @type {(left: string) => void} */ listener) => listeners.push(listener);

function arrive() {
  if (history.state === step) return;
  const left = step;
  step = nameStep();
  place = parse(location.hash);
  unwritten = false;
  for (const listener of listeners) listener(left);
  redraw();
}

addEventListener('popstate', arrive); // a link to a fragment fires this too
addEventListener('hashchange', arrive);
addEventListener('click', writeURL, { capture: true }); // before a link is followed
