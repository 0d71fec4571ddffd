/** @import { World } from './answers.js' */
import { h } from './dom.js';
import { watch, watchPresent } from './feed.js';
import { chips, empty, errorMessage, formatCount, progress } from './parts.js';
import { inPast, link } from './place.js';

export const kinds = [['component', 'Components'], ['relation', 'Relations'], ['resource', 'Resources']];

/** Returns the link to a type's rows. */
export function typeLink(/** @type {import('./answers.js').Definition} */ { name, kind, rules }) {
  if (kind === 'resource') return link('resources');
  return link('query', { q: rules.includes('symmetric') ? `${name}(0, 1) once` : name });
}

export const treesOf = (/** @type {World['types']} */ types) =>
  types.filter((type) => type.rules.includes('tree')).map((type) => type.name);

/** Returns the feed of the types with their numbers of rows at the timeline's point. */
export const watchCounts = () => (inPast() ? watch('world') : watchPresent('world'));

export function typesView() {
  const feed = watchCounts();
  const world = feed.data;
  if (!world) return [inPast() && errorMessage(feed.problem?.message), progress(feed)];
  const of = (/** @type {string} */ kind) => world.types.filter((type) => type.kind === kind);
  /** @param {string} label @param {number} n */
  const figure = (label, n) => h('div.card', {}, h('dt', {}, label), h('dd', {}, formatCount(n)));
  return [
    h('dl.figures', {},
      figure('Entities', world.entities),
      figure('Edges', of('relation').reduce((sum, type) => sum + type.rows, 0)),
      kinds.map(([kind, label]) => figure(label, of(kind).length))),
    world.types.length === 0
      ? empty('This world has no types yet. Add one with sqlecs define or sqlecs import.')
      : h('div.card.scroll', {}, h('table.grid.types', {},
        h('thead', {}, h('tr', {},
          ['Type', 'Kind', 'Fields'].map((th) => h('th', {}, th)), h('th.number', {}, 'Rows'))),
        h('tbody', {}, kinds.flatMap(([kind]) => of(kind)).map((type) =>
          h('tr', { key: type.name },
            h('td', {}, h('a', { href: typeLink(type) }, type.name)),
            h('td', {}, type.kind, ' ', chips(type.rules)),
            h('td', {}, h('div.signature', {}, type.fields.map((f) => h('span', {},
              f.name, ' ', h('span.kind', {}, f.type, f.unique ? ', unique' : f.index && ', indexed'))))),
            h('td.number', {}, type.kind !== 'resource' && formatCount(type.rows))))))),
  ];
}
