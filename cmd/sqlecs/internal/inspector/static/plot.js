/** @import { Plot, World } from './answers.js' */
/** @import { Scene } from './scatter.js' */
import { h } from './dom.js';
import { watch } from './feed.js';
import { amount, empty, plural, progress, select } from './parts.js';
import { adjust, here } from './place.js';
import { queryBox } from './querybox.js';
import { figure, frame, palette } from './scale.js';
import { canvas, pickedIn, show } from './scatter.js';
import { treesOf } from './types.js';

/** What keeps a plot steady from one answer to the next. It starts afresh with each request. */
let memory = { url: '', shades: new Set(), scene: /** @type {Scene | undefined} */ (undefined) };

/** @param {string} url @param {Plot} [plot] */
function sceneOf(url, plot) {
  if (memory.url !== url) memory = { url, shades: new Set(), scene: undefined };
  const last = memory.scene;
  if (plot === last?.plot) return last;
  return (memory.scene = plot && {
    plot, x: frame(plot.x, last?.x), y: frame(plot.y, last?.y),
    palette: plot.shades && palette(plot.shades, memory.shades),
  });
}

/** Returns the axes to begin with: an x and a y, of something called a position if there is one. */
function likelyAxes(/** @type {string[]} */ axes) {
  const xs = axes.filter((axis) => /\.x$/i.test(axis) && axes.includes(yOf(axis)));
  const x = xs.find((axis) => /pos|loc/i.test(axis)) ?? xs[0];
  return x ? [x, yOf(x)] : [axes[0], axes[1] ?? axes[0]];
}

const yOf = (/** @type {string} */ x) => x.replace(/x$/, 'y').replace(/X$/, 'Y');

export function plotView(/** @type {World} */ { types }) {
  const components = types.filter((type) => type.kind === 'component');
  const fields = components.flatMap((t) => t.fields.map((f) => ({ ...f, name: `${t.name}.${f.name}` })));
  const axes = fields.filter((f) => f.numeric).map((f) => f.name);
  if (axes.length === 0) return empty('No component has a numeric field to plot.');
  const likely = likelyAxes(axes);
  const { x = likely[0], y = likely[1], colour = '', q } = here().settings;
  const feed = watch('plot', { x, y, colour, q });
  const scene = sceneOf(feed.url, feed.problem ? undefined : feed.data);
  show(scene);

  /** @type {(names: string[], before?: string) => [string, string][]} */
  const options = (names, before = '') => names.map((name) => [name, before + name]);
  const colours = [
    ...options(fields.filter((f) => f.numeric || ['bool', 'string', 'entity'].includes(f.type)).map((f) => f.name)),
    ...options(components.map((type) => type.name), 'has '),
    ...options(treesOf(types), 'parent in '),
  ];
  return [
    h('div.controls', {},
      select('X', x, options(axes), (to) => adjust({ x: to, y })),
      select('Y', y, options(axes), (to) => adjust({ x, y: to })),
      select('Colour', colour, [['', 'none'], ...colours], (to) => adjust({ colour: to })),
      queryBox({ types, problem: feed.problem, placeholder: 'Only those that match a query', action: 'Filter' })),
    h('figure.card.plot', {},
      h('figcaption', {},
        h('span.tally', {}, scene && tally(scene.plot)),
        progress(feed),
        h('span.legend', {}, scene?.palette?.legend.map(({ label, colours, upTo }) => {
          const swatches = h('span.swatches', {}, colours.map((name) => h('span', { 'data-colour': name })));
          return h('span', {}, upTo ? [label, swatches, upTo] : [swatches, h('bdi', {}, label)]);
        }))),
      h('div.canvas', {}, canvas, scene && readout(scene.plot, x, y))),
  ];
}

const tally = (/** @type {Plot} */ { total, every, skipped, ids }) => [
  h('strong', {}, plural(total, 'entity', 'entities')),
  h('span.note', {},
    every > 1 && ` · showing a sample of ${amount(ids.length)}, about 1 in ${amount(every)}`,
    skipped > 0 && ` · ${amount(skipped)} left out as null, NaN or infinite`),
];

/** @param {Plot} plot @param {string} x @param {string} y */
function readout(plot, x, y) {
  const i = pickedIn(plot);
  return i >= 0 && h('div.readout', {},
    h('strong', {}, `#${plot.ids[i]}`), ` ${x} ${about(plot.x[i])}, ${y} ${about(plot.y[i])}`);
}

function about(/** @type {number} */ v) {
  const exact = Number(v.toPrecision(6)) === v && Math.abs(v) < 2 ** 53;
  return `${exact ? '=' : '≈'} ${figure(v, 6)}`;
}
