// How values become places and colours.

/** @import { Shade } from './answers.js' */

/** @typedef {{low: number, high: number}} Range */

/** @returns {Range} */
export function extent(/** @type {number[]} */ values) {
  let [low, high] = [Infinity, -Infinity];
  for (const v of values) [low, high] = [Math.min(low, v), Math.max(high, v)];
  return low <= high ? { low, high } : { low: 0, high: 1 };
}

/** Returns how far along a range a value lies, from 0 to 1. Halving first keeps the largest floats from overflowing. */
export const share = (/** @type {Range} */ { low, high }, /** @type {number} */ v) =>
  (v / 2 - low / 2) / (high / 2 - low / 2) || 0;

/**
 * Returns the range of an axis. The last one stays while the values fit it fairly, so that only the dots move.
 * @param {number[]} values @param {Range} [last] @returns {Range}
 */
export function frame(values, last) {
  const { low, high } = extent(values);
  if (last && low >= last.low && high <= last.high && share(last, high) - share(last, low) > 0.6) return last;
  const margin = high / 25 - low / 25 || Math.abs(high) / 25 || 1;
  return { low: Math.max(low - margin, -Number.MAX_VALUE), high: Math.min(high + margin, Number.MAX_VALUE) };
}

/** Returns about n round numbers in a range. */
export function ticks(/** @type {Range} */ { low, high }, /** @type {number} */ n) {
  const rough = high / n - low / n;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((m) => m * power * 1.4 >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const round = Array.from({ length: 2 * n + 2 }, (_, i) => Number(((first + i) * step).toPrecision(15)));
  return [...new Set(round.filter((v) => v >= low && v <= high))];
}

/** @param {number} v @param {number} [digits] */
export function figure(v, digits = 15) {
  const short = Number(v.toPrecision(digits));
  const size = Math.abs(v);
  return size >= 1e15 || (size > 0 && size < 1e-5)
    ? short.toExponential()
    : short.toLocaleString('en-US', { maximumFractionDigits: 20 });
}

/**
 * A colour is the name of a property in page.css.
 * @typedef {{colour: (shade: Shade) => string, legend: {label: string, colours: string[], upTo?: string}[]}} Palette
 */

const hues = Array.from({ length: 8 }, (_, i) => `hue-${i}`);
const ramp = Array.from({ length: 8 }, (_, i) => `ramp-${i}`);

/**
 * Gives each value a hue, or numbers a ramp once they are many.
 * @param {Shade[]} shades
 * @param {Set<number | string>} known the values met so far, which keep their hues; this adds to it
 * @returns {Palette}
 */
export function palette(shades, known) {
  const present = new Set(shades);
  const none = present.delete(null) ? [{ label: 'none', colours: ['hue-none'] }] : [];
  const values = /** @type {(number | string)[]} */ ([...present]);
  const numbers = values.filter((v) => typeof v === 'number');
  const fresh = values.filter((v) => !known.has(v)).slice(0, hues.length + 1);
  for (const v of fresh.sort((a, b) => (a < b ? -1 : 1))) if (known.size <= hues.length) known.add(v);

  if (numbers.length > 0 && known.size > hues.length) {
    const range = extent(numbers);
    const step = (/** @type {number} */ v) => Math.min(ramp.length - 1, Math.floor(share(range, v) * ramp.length));
    return {
      colour: (shade) => (typeof shade === 'number' ? ramp[step(shade)] : 'hue-none'),
      legend: [{ label: figure(range.low, 4), colours: ramp, upTo: figure(range.high, 4) }, ...none],
    };
  }
  /** @type {Map<Shade, string>} */
  const hueOf = new Map([...known].slice(0, hues.length).map((v, i) => [v, hues[i]]));
  const rest = values.some((v) => !hueOf.has(v)) ? [{ label: 'other', colours: ['hue-none'] }] : none;
  const named = [...hueOf].filter(([v]) => present.has(v)).map(([v, hue]) => ({ label: String(v), colours: [hue] }));
  return { colour: (shade) => hueOf.get(shade) ?? 'hue-none', legend: [...named, ...rest] };
}
