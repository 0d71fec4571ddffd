/** @import { Plot, World } from './answers.js' */
/** @import { Scene } from './scatter.js' */
import { h } from './dom.js';
import { watch } from './feed.js';
import { Hues } from './hues.js';
import { empty, formatCount, plural, progress, select } from './parts.js';
import { here, pushSettings, replaceSettingsAfterDrawing } from './place.js';
import { queryBox } from './querybox.js';
import { axisRange, formatNumber } from './scale.js';
import { canvas, pickedIn, show } from './scatter.js';
import { treesOf } from './types.js';

/**
 * What keeps a plot steady from one answer to the next, and along the timeline.
 * @type {{key: string, hues: Hues, scene?: Scene}}
 */
let memory = { key: '', hues: new Hues() };

/** @param {string} key the feed's, which stands for the axes, the colour and the query @param {Plot} [plot] */
function sceneOf(key, plot) {
  if (memory.key !== key) memory = { key, hues: new Hues() };
  const last = memory.scene;
  if (plot === last?.plot) return last;
  memory.scene = plot && {
    plot, x: axisRange(plot.x, last?.x), y: axisRange(plot.y, last?.y),
    palette: plot.shades && memory.hues.palette(plot.shades),
  };
  return memory.scene;
}

/** The setting for no colours. Without any setting, the server suggests one. */
const plain = '-';

/**
 * Returns the colouring to show, or nothing while it is not yet known.
 * @param {import('./place.js').Settings} dots the axes and the query
 */
function colouring(dots) {
  const { colour } = here().settings;
  if (colour) return colour;
  const suggestion = watch('colour', dots);
  if (!suggestion.answered && !suggestion.slow) return undefined;
  if (suggestion.data) replaceSettingsAfterDrawing({ colour: suggestion.data }); // so that it stays as the world changes
  return suggestion.data || plain;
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
  const { x = likely[0], y = likely[1], q } = here().settings;
  const colour = colouring({ x, y, q });
  const feed = colour ? watch('plot', { x, y, q, colour: colour === plain ? '' : colour }) : undefined;
  const scene = sceneOf(feed?.key ?? '', feed?.problem ? undefined : feed?.data);
  show(scene);

  /** @type {(names: string[], group?: string, before?: string) => [string, string, string?][]} */
  const options = (names, group, before = '') => names.map((name) => [name, before + name, group]);
  const categories = fields.filter((f) => ['bool', 'string', 'entity'].includes(f.type)).map((f) => f.name);
  const colours = [
    ...options(treesOf(types), 'Trees', 'parent in '),
    ...options(categories, 'Fields'),
    ...options(components.map((type) => type.name), 'Components', 'has '),
    ...options(axes, 'Numbers'),
  ];
  return [
    h('div.controls', {},
      select('X', x, options(axes), (to) => pushSettings({ x: to, y })),
      select('Y', y, options(axes), (to) => pushSettings({ x, y: to })),
      select('Colour', colour ?? plain, [[plain, 'none'], ...colours], (to) => pushSettings({ colour: to })),
      queryBox({ types, problem: feed?.problem, placeholder: 'Only those that match a query', action: 'Filter' })),
    h('figure.card.plot', {},
      h('figcaption', {},
        h('span.tally', {}, scene && tally(scene.plot)),
        feed && progress(feed),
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
    every > 1 && ` · showing a sample of ${formatCount(ids.length)}, about 1 in ${formatCount(every)}`,
    skipped > 0 && ` · ${formatCount(skipped)} left out as null, NaN or infinite`),
];

/** @param {Plot} plot @param {string} x @param {string} y */
function readout(plot, x, y) {
  const i = pickedIn(plot);
  return i >= 0 && h('div.readout', {},
    h('strong', {}, `#${plot.ids[i]}`), ` ${x} ${about(plot.x[i])}, ${y} ${about(plot.y[i])}`);
}

function about(/** @type {number} */ v) {
  const exact = Number(v.toPrecision(6)) === v && Math.abs(v) < 2 ** 53;
  return `${exact ? '=' : '≈'} ${formatNumber(v, 6)}`;
}
