// How the values that colour a plot become colours. A colour is the name of a property in page.css.

/** @import { Shade } from './answers.js' */
import { extent, formatNumber, fraction } from './scale.js';

/** @typedef {{colour: (shade: Shade) => string, legend: {label: string, colours: string[], upTo?: string}[]}} Palette */

const hues = Array.from({ length: 8 }, (_, i) => `hue-${i}`);
const ramp = Array.from({ length: 8 }, (_, i) => `ramp-${i}`);
const grey = 'hue-none';

/** A group takes another's hue only if it is so many times larger. Otherwise groups of like size would keep swapping. */
const lead = 1.25;

/** Puts #9 before #10. */
const naturalOrder = new Intl.Collator('en', { numeric: true }).compare;
/** @param {Shade} a @param {Shade} b */
const byValue = (a, b) => (typeof a === 'number' && typeof b === 'number' ? a - b : naturalOrder(String(a), String(b)));

/** Gives the largest groups of dots a hue each, which they keep from one drawing to the next. */
export class Hues {
  /** @type {Map<Shade, string>} */
  #held = new Map();
  /** Whether there have been too many different numbers for hues, so that they get a ramp from then on. */
  #continuous = false;

  /** @param {Shade[]} shades @returns {Palette} */
  palette(shades) {
    /** @type {Map<Shade, number>} */
    const sizes = new Map();
    for (const shade of shades) sizes.set(shade, (sizes.get(shade) ?? 0) + 1);
    const none = sizes.delete(null) ? [{ label: 'none', colours: [grey] }] : [];
    const numbers = [...sizes.keys()].filter((shade) => typeof shade === 'number');
    this.#continuous ||= numbers.length > hues.length;
    if (this.#continuous && numbers.length > 0) return rampOver(numbers, none);

    this.#assign(sizes);
    const hueOf = new Map(this.#held);
    const named = [...hueOf].filter(([shade]) => sizes.has(shade)).sort(([a], [b]) => byValue(a, b));
    const rest = named.length < sizes.size ? [{ label: 'other', colours: [grey] }] : none;
    return {
      colour: (shade) => hueOf.get(shade) ?? grey,
      legend: [...named.map(([shade, hue]) => ({ label: String(shade), colours: [hue] })), ...rest],
    };
  }

  /** @param {Map<Shade, number>} sizes of the groups */
  #assign(sizes) {
    const weight = (/** @type {Shade} */ shade) => (sizes.get(shade) ?? 0) * (this.#held.has(shade) ? lead : 1);
    // A group that has gone keeps its hue while no other needs it, since the timeline may bring it back.
    const groups = [...new Set([...this.#held.keys(), ...sizes.keys()])];
    const winners = groups.sort((a, b) => weight(b) - weight(a)).slice(0, hues.length);
    for (const shade of this.#held.keys()) if (!winners.includes(shade)) this.#held.delete(shade);
    const free = hues.filter((hue) => ![...this.#held.values()].includes(hue));
    const newcomers = winners.filter((shade) => !this.#held.has(shade)).sort(byValue);
    newcomers.forEach((shade, i) => this.#held.set(shade, free[i]));
  }
}

/** @param {number[]} numbers @param {Palette['legend']} none @returns {Palette} */
function rampOver(numbers, none) {
  const range = extent(numbers);
  const step = (/** @type {number} */ v) => Math.min(ramp.length - 1, Math.floor(fraction(range, v) * ramp.length));
  return {
    colour: (shade) => (typeof shade === 'number' ? ramp[step(shade)] : grey),
    legend: [{ label: formatNumber(range.low, 4), colours: ramp, upTo: formatNumber(range.high, 4) }, ...none],
  };
}
