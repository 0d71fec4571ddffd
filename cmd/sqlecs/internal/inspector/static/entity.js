import { h } from './dom.js';
import { card, editable } from './editor.js';
import { watch } from './feed.js';
import { amount, chips, complaint, edgePager, empty, entity, progress } from './parts.js';
import { amend, here, link } from './place.js';
import { typeLink } from './types.js';

export function entityView() {
  const feed = watch('entity', { entity: here().settings.entity });
  if (!feed.data) return [complaint(feed.problem?.message), progress(feed)];
  const { id, records, names, sides } = feed.data;
  return [
    h('h1', {}, h('span.id', {}, `#${id}`), ' ', h('bdi', {}, names[id])),
    complaint(feed.problem && `${feed.problem.message}. This is how it last was.`),
    h('h2', {}, 'Components'),
    records.length === 0 && empty('No components.'),
    h('div.cards', {}, records.map((r) => card(r, names, h('a', { href: typeLink(r.type) }, r.type.name), id))),
    h('h2', {}, 'Edges'),
    sides.length === 0 && empty('No edges.'),
    h('div.cards.wide', {}, sides.map(({ relation, side }) => edges(id, relation, side))),
  ];
}

/** @type {Record<string, [plain: string, inTree?: string]>} */
const captions = { out: ['→ targets', '→ parent'], in: ['← sources', '← children'], both: ['↔ both ways'] };

/** @param {number} id @param {string} relation @param {string} side */
function edges(id, relation, side) {
  const setting = `${relation}.${side}`;
  const feed = watch('edges', { relation, side, entity: id, skip: here().settings[setting] });
  if (!feed.data) return h('section.card', { key: setting }, h('header', {}, h('h3', {}, relation), progress(feed)));
  const { type, skip, total, ends, names } = feed.data;
  const tree = type.rules.includes('tree');
  const row = (/** @type {number} */ far) =>
    side === 'in' ? { type: relation, from: far, to: id } : { type: relation, from: id, to: far };
  return h('section.card', { key: setting, 'data-edges': setting },
    h('header', {},
      h('h3', {}, h('a', { href: typeLink(type) }, relation)),
      h('span.note', {}, captions[side][Number(tree)], total > 1 && ` · ${amount(total)}`),
      tree && side === 'in' && h('a.aside', { href: link('tree', { relation, root: id }) }, 'Show as a tree')),
    h('div.scroll', { key: skip }, h('table.grid', {},
      type.fields.length > 0 &&
        h('thead', {}, h('tr', {}, h('th', {}, 'entity'), type.fields.map((f) => h('th', {}, f.name)), h('td'))),
      h('tbody', {}, ends.map((end) => h('tr', { key: end.id },
        h('td', {}, entity(end.id, names)),
        type.fields.map((field, i) => h('td', {}, editable(row(end.id), field, end.cells?.[i] ?? null, names))),
        h('td.rest', {}, chips(end.components))))))),
    edgePager(feed.data, (to) => amend({ [setting]: to })));
}

export function resourcesView() {
  const { data, problem } = watch('resources');
  return [
    complaint(problem?.message),
    data?.records.length === 0 && empty('This world has no resources.'),
    h('div.cards', {}, data?.records.map((record) => card(record, data.names, record.type.name))),
  ];
}
