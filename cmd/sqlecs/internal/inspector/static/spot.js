// Each entry of the browser's history remembers its spot: how far everything was scrolled, and what had the focus.
// The browser cannot restore these itself, because a view's content comes only after it has been asked for.

import { elementAt, pathOf } from './dom.js';
import { currentEntry, onNavigate } from './place.js';

/**
 * @typedef {{path: string[], top: number, left: number}} Scroll
 * @typedef {{scrolls: Scroll[], focus?: string[]}} Spot
 */

const storageKey = 'sqlecs spots';
const mostStored = 50;

/** @type {Map<string, Spot>} By entry, the most recent last. */
const spots = new Map(readStored());

/** The spot that the page is on its way back to. */
let wanted = spots.get(currentEntry());

function readStored() {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey) ?? '[]');
  } catch {
    return []; // the browser denies storage, so only a reload forgets
  }
}

/** @returns {Spot} */
function currentSpot() {
  const scrolls = [...document.querySelectorAll('main, .scroll, .tree')]
    .map((el) => ({ path: pathOf(el), top: el.scrollTop, left: el.scrollLeft }));
  return { scrolls, focus: document.activeElement ? pathOf(document.activeElement) : undefined };
}

function remember(/** @type {string} */ entry) {
  spots.delete(entry);
  spots.set(entry, wanted ?? currentSpot());
}

/** Goes as far towards the wanted spot as the page allows. It is called after each drawing. */
export function restoreSpot(/** @type {boolean} */ loading) {
  if (!wanted) return;
  const { scrolls, focus } = wanted;
  const target = focus && elementAt(focus);
  // The focus is given once, or it would be taken back from wherever it has gone since.
  wanted = loading ? { scrolls, focus: target ? undefined : focus } : undefined;
  target?.focus({ preventScroll: true });
  for (const { path, top, left } of scrolls) elementAt(path)?.scrollTo(left, top);
}

onNavigate((left) => {
  remember(left);
  wanted = spots.get(currentEntry());
});

for (const act of ['keydown', 'pointerdown', 'wheel']) {
  addEventListener(act, () => (wanted = undefined), { capture: true, passive: true });
}

addEventListener('pagehide', () => {
  remember(currentEntry());
  try {
    sessionStorage.setItem(storageKey, JSON.stringify([...spots].slice(-mostStored)));
  } catch {
    // See readStored.
  }
});
