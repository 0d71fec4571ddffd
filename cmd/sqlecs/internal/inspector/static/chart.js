// The small chart of one numeric field over time. Its points are evenly spaced, like the timeline's stops.

/** @import { Cell, Series } from './answers.js' */
/** @import { Feed } from './feed.js' */
import { h, redraw } from './dom.js';
import { watchPresent } from './feed.js';
import { here } from './place.js';
import { extent, figure, share } from './scale.js';
import { labelOf, snapshots, travel } from './timeline.js';

/** @type {{field: string, point: number} | undefined} What the pointer is over. */
let hovered;

/**
 * Returns the feed of an entity's or a resource's values over time, or nothing if the world has no past.
 * @param {{entity: number} | {resource: string}} owner @returns {Feed<Series> | undefined}
 */
export const watchSeries = (owner) => (snapshots().length > 0 ? watchPresent('series', owner) : undefined);

const numberOf = (/** @type {Cell} */ cell) => (cell ? Number(cell.text) : NaN);

/** @param {Series | undefined} series @param {string} field such as position.x */
export function chart(series, field) {
  const cells = series?.fields[field];
  if (!series || !cells || cells.length < 2) return null;
  const values = cells.map(numberOf);
  const finite = values.filter(Number.isFinite);
  if (finite.length === 0) return null;
  const range = extent(finite);
  const last = values.length - 1;
  const coordinates = (/** @type {number} */ i) => `${i} ${range.low === range.high ? 0.5 : 1 - share(range, values[i])}`;
  // A line of no length is drawn as a dot, so a value between two gaps still shows.
  const dot = (/** @type {number} */ i) => (Number.isFinite(values[i]) ? `M${coordinates(i)}h0` : '');
  const joined = (/** @type {number} */ i) => Number.isFinite(values[i]) && Number.isFinite(values[i - 1]);
  const line = values.map((_, i) => (joined(i) ? `L${coordinates(i)}` : dot(i))).join('');

  const pointAt = (/** @type {MouseEvent & {currentTarget: Element}} */ { clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.min(last, Math.max(0, Math.round(((clientX - left) / width) * last)));
  };
  const hover = (/** @type {typeof hovered} */ over) => {
    if (over?.field === hovered?.field && over?.point === hovered?.point) return;
    hovered = over;
    redraw();
  };
  const pointed = hovered?.field === field ? Math.min(hovered.point, last) : undefined;
  const shown = series.snapshots.indexOf(here().settings.at ?? '');
  const caption = pointed === undefined
    ? describe(range)
    : `${cells[pointed]?.text ?? 'no value'} · ${labelOf(series.snapshots[pointed])}`;
  return h('figure.chart', { 'data-field': field },
    h('svg', {
      viewBox: `0 0 ${last} 1`, preserveAspectRatio: 'none', role: 'img',
      'aria-label': `${field} over time: ${describe(range)}`,
      onpointermove: (event) => hover({ field, point: pointAt(event) }),
      onpointerleave: () => hover(undefined),
      onclick: (event) => travel(series.snapshots[pointAt(event)]),
    },
    pointed !== undefined && h('path.rule', { d: `M${pointed} 0v1` }),
    h('path.line', { d: line }),
    h('path.dot', { d: dot(shown) })),
    h('figcaption.note', { title: caption }, caption));
}

const describe = (/** @type {import('./scale.js').Range} */ { low, high }) =>
  low === high ? 'constant' : `${brief(low, high - low)} to ${brief(high, high - low)}`;

/** Rounds a number no further than a range of that width allows. */
function brief(/** @type {number} */ v, /** @type {number} */ width) {
  const digits = 3 + Math.ceil(Math.log10(Math.abs(v) / width));
  return figure(v, Number.isInteger(v) ? 15 : Math.min(15, Math.max(3, digits)));
}
