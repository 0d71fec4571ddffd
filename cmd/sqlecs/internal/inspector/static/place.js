// The view and all its settings are in the URL's fragment: #plot?x=position.x&y=position.y.

import { redraw } from './dom.js';

/** @typedef {Record<string, string | number | undefined>} Settings Those that are empty or 0 are left out. */

export function here() {
  const [, view, search] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  /** @type {Record<string, string | undefined>} */
  const settings = Object.fromEntries(new URLSearchParams(search));
  return { view, settings };
}

export function encode(/** @type {Settings} */ settings) {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(settings)) if (value) search.set(name, String(value));
  return search.size > 0 ? `?${search}` : '';
}

/** @param {string} view @param {Settings} [settings] */
export const link = (view, settings = {}) => `#${view}${encode(settings)}`;

export const entityLink = (/** @type {number | string} */ entity) => link('entity', { entity });

/** Changes some of this view's settings, as a step that Back undoes. */
export function adjust(/** @type {Settings} */ changes) {
  const { view, settings } = here();
  location.hash = link(view, { ...settings, ...changes });
  redraw();
}

/** Is adjust for a change that is too small for a step of its own. */
export function amend(/** @type {Settings} */ changes) {
  const { view, settings } = here();
  location.replace(link(view, { ...settings, ...changes }));
  redraw();
}
