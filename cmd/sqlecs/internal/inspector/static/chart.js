// The small chart of one numeric field over time. Its points are evenly spaced, like the timeline's stops.

/** @import { Series } from './answers.js' */
/** @import { Feed } from './feed.js' */
import { h, redraw } from './dom.js';
import { watchPresent } from './feed.js';
import { here } from './place.js';
import { extent, formatNumber, fraction } from './scale.js';
import { currentStop, labelOf, snapshots, travel } from './timeline.js';

/** @type {{field: string, point: number} | undefined} What the pointer is over. */
let hovered;

/**
 * Returns the feed of an entity's or a resource's values over time, or nothing if the world has no past.
 * @param {{entity: number} | {resource: string}} owner @returns {Feed<Series> | undefined}
 */
export const watchSeries = (owner) => (snapshots().length > 0 ? watchPresent('series', owner) : undefined);

/** @param {Series | undefined} series @param {string} field such as position.x */
export function chart(series, field) {
  const cells = series?.fields[field];
  if (!series || !cells || cells.length < 2) return null;
  const texts = cells.map((cell) => cell?.text ?? 'no value');
  if (!texts.some(isDrawable)) return null;
  const constant = new Set(texts).size === 1;
  const { heights, span } = measure(texts);
  const summary = constant ? 'constant' : [span, ...new Set(texts.filter((text) => !isDrawable(text)))].join(' or ');

  const last = texts.length - 1;
  const pointed = hovered?.field === field ? Math.min(hovered.point, last) : undefined;
  const caption = pointed === undefined ? summary : `${texts[pointed]} · ${labelOf(series.snapshots[pointed])}`;
  const shown = shownPoint(series);
  const ruled = pointed ?? (Number.isFinite(heights[shown]) ? undefined : shown);
  return h('figure.chart', { 'data-field': field, 'data-constant': constant },
    h('svg', {
      viewBox: `0 0 ${last} 1`, preserveAspectRatio: 'none', role: 'img',
      'aria-label': `${field} over time: ${summary}`,
      onpointermove: (event) => hover({ field, point: pointAt(event, last) }),
      onpointerleave: () => hover(undefined),
      onclick: (event) => travel(series.snapshots[pointAt(event, last)]),
    },
    ruled !== undefined && h('path.rule', { d: `M${ruled} 0v1` }),
    paths(heights, shown)),
    h('figcaption.note', { title: caption }, caption));
}

/** A value that is missing, NaN or infinite leaves a gap in the line. */
const isDrawable = (/** @type {string} */ text) => Number.isFinite(Number(text));

/**
 * Returns the height of each value, from 0 to 1 or NaN for a gap, and the text that says what they range over.
 * @param {string[]} texts of which at least one is finite
 */
function measure(texts) {
  const finite = texts.filter(isDrawable);
  // A JavaScript number would round a large integer, so integers are measured from the first of them.
  const origin = finite.every((text) => /^-?\d+$/.test(text)) ? BigInt(finite[0]) : undefined;
  const numberOf = (/** @type {string} */ text) => Number(origin === undefined ? text : BigInt(text) - origin);
  const values = texts.map((text) => (isDrawable(text) ? numberOf(text) : NaN));
  const range = extent(values.filter(Number.isFinite));
  const { low, high } = range;
  const exact = (/** @type {number} */ v) => texts[values.indexOf(v)];
  const label = (/** @type {number} */ v) =>
    origin === undefined ? rounded(v, high - low) : BigInt(exact(v)).toLocaleString('en-US');
  const height = (/** @type {number} */ v) => (low === high ? 0.5 : fraction(range, v));
  return {
    heights: values.map((v) => (Number.isNaN(v) ? NaN : height(v))),
    span: low === high ? exact(low) : `${label(low)} to ${label(high)}`,
  };
}

/** Rounds a number no further than a range of that width allows. */
function rounded(/** @type {number} */ v, /** @type {number} */ width) {
  const digits = 3 + Math.ceil(Math.log10(Math.abs(v) / width));
  return formatNumber(v, Number.isInteger(v) ? 15 : Math.min(15, Math.max(3, digits)));
}

/** @param {number[]} heights @param {number} shown the point that gets the large dot */
function paths(heights, shown) {
  const has = (/** @type {number} */ i) => Number.isFinite(heights[i]);
  const place = (/** @type {number} */ i) => `${i} ${1 - heights[i]}`;
  // A line of no length is drawn as a dot.
  const dot = (/** @type {number} */ i) => (has(i) ? `M${place(i)}h0` : '');
  const line = heights.map((_, i) => (has(i) && has(i - 1) ? `L${place(i)}` : dot(i)));
  const betweenGaps = heights.map((_, i) => (has(i - 1) || has(i + 1) ? '' : dot(i)));
  return [
    h('path.line', { d: line.join('') }),
    h('path.lone', { d: betweenGaps.join('') }),
    h('path.dot', { d: dot(shown) }),
  ];
}

/** Returns the point that the timeline is at. A snapshot that the series leaves out lies halfway between two points. */
function shownPoint(/** @type {Series} */ series) {
  const point = series.snapshots.indexOf(here().settings.at ?? '');
  if (point >= 0) return point;
  const earlier = new Set(snapshots().slice(0, currentStop()).map(({ name }) => name));
  return Math.max(0, series.snapshots.filter((name) => earlier.has(name)).length - 0.5);
}

/** @param {MouseEvent & {currentTarget: Element}} event @param {number} last point of the chart */
function pointAt({ clientX, currentTarget }, last) {
  const { left, width } = currentTarget.getBoundingClientRect();
  return Math.min(last, Math.max(0, Math.round(((clientX - left) / width) * last)));
}

function hover(/** @type {typeof hovered} */ over) {
  if (over?.field === hovered?.field && over?.point === hovered?.point) return;
  hovered = over;
  redraw();
}
