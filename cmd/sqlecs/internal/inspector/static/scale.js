// How values become places.

/** @typedef {{low: number, high: number}} Range */

/** @returns {Range} */
export function extent(/** @type {number[]} */ values) {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  return low <= high ? { low, high } : { low: 0, high: 1 };
}

/** Returns how far along a range a value lies, from 0 to 1. Halving first keeps the largest floats from overflowing. */
export const fraction = (/** @type {Range} */ { low, high }, /** @type {number} */ v) =>
  (v / 2 - low / 2) / (high / 2 - low / 2) || 0;

/**
 * Returns the range of an axis. The last one stays while the values fit it fairly, so that only the dots move.
 * @param {number[]} values @param {Range} [last] @returns {Range}
 */
export function axisRange(values, last) {
  const { low, high } = extent(values);
  if (last && low >= last.low && high <= last.high && fraction(last, high) - fraction(last, low) > 0.6) return last;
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
export function formatNumber(v, digits = 15) {
  const short = Number(v.toPrecision(digits));
  const size = Math.abs(v);
  return size >= 1e15 || (size > 0 && size < 1e-5)
    ? short.toExponential()
    : short.toLocaleString('en-US', { maximumFractionDigits: 20 });
}
