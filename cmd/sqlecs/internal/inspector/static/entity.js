// The views of one entity, and of the resources.

/** @import { Answers, Names, Series, Value, World } from './answers.js' */
/** @import { Content } from './dom.js' */
import { chart, watchSeries } from './chart.js';
import { openRevertDialog } from './dialogs.js';
import { h } from './dom.js';
import { editable, mayEdit } from './editor.js';
import { watch } from './feed.js';
import { chips, edgePager, empty, entity, errorMessage, formatCount, notice, progress } from './parts.js';
import { here, inPast, link, linkWith, replaceSettings, replaceSettingsAfterDrawing } from './place.js';
import { labelOf, snapshots } from './timeline.js';
import { typeLink } from './types.js';

/**
 * Watches the entity that a setting gives. A name there is replaced by its id, so that the page goes on showing the
 * same entity whatever becomes of the name. The id is undefined until then.
 * @param {string} setting
 */
export function followEntity(setting) {
  const text = here().settings[setting] ?? '';
  const feed = watch('entity', { entity: text });
  const number = Number(/^#?(\d+)$/.exec(text)?.[1]);
  const id = number > 0 && Number.isSafeInteger(number) ? number : undefined;
  if (!id && feed.data) replaceSettingsAfterDrawing({ [setting]: feed.data.id });
  return { feed, id };
}

export function entityView(/** @type {World} */ world) {
  const { feed, id } = followEntity('entity');
  if (!id) return [errorMessage(feed.problem?.message), progress(feed)];
  const series = watchSeries({ entity: id });
  const gone = Boolean(feed.problem);
  const lastAlive = gone ? series?.data?.lastAlive : undefined;
  const list = snapshots();
  const revert = () => openRevertDialog(id, list, here().settings.at || lastAlive || list[list.length - 1].name);
  const explanation = feed.data ? '. This is how it last was.' : inPast() ? ' here.' : '';
  return [
    h('div.toolbar', {},
      h('h1', { 'data-gone': gone }, h('span.id', {}, `#${id}`), ' ', h('bdi', {}, feed.data?.names[id])),
      progress(feed),
      world.write && list.length > 0 && h('button.revert', { onclick: revert }, 'Revert…')),
    notice(feed.problem && feed.problem.message + explanation),
    lastAlive && h('p.alive', {}, 'It is alive in the snapshot ',
      h('a', { href: linkWith({ at: lastAlive }) }, h('bdi', {}, labelOf(lastAlive))), '.'),
    feed.data && h('div.contents', { 'data-gone': gone }, contents(feed.data, mayEdit(feed), gone, series?.data)),
    feed.answered && otherTimes(series?.data, feed.data?.records ?? []),
    errorMessage(series?.problem && `The charts cannot be drawn: ${series.problem.message}`),
  ];
}

/** @param {Answers['entity']} entity @param {boolean} writable @param {boolean} gone @param {Series} [series] */
const contents = ({ id, records, names, sides }, writable, gone, series) => [
  h('h2', {}, 'Components'),
  records.length === 0 && empty('No components.'),
  h('div.cards', {}, records.map((record) =>
    card(record, h('a', { href: typeLink(record.type) }, record.type.name), { names, writable, series, from: id }))),
  !gone && [
    h('h2', {}, 'Edges'),
    sides.length === 0 && empty('No edges.'),
    h('div.cards.wide', {}, sides.map(({ relation, side }) => edges(id, relation, side))),
  ],
];

/**
 * Shows a component or a resource.
 * @param {Value} record @param {Content} title
 * @param {{names: Names, writable: boolean, series?: Series, from?: number}} context
 */
const card = ({ type, cells }, title, { names, writable, series, from }) =>
  h('section.card', { key: type.name },
    h('header', {}, h('h3', {}, title)),
    type.fields.length === 0 && h('p.note', {}, 'No fields'),
    h('table.fields', {}, h('tbody', {}, type.fields.map((field, i) =>
      h('tr', { key: field.name },
        h('th', { scope: 'row' }, field.name, ' ', h('span.kind', {}, field.type)),
        h('td', {},
          editable({ row: { type: type.name, from }, field, cell: cells[i], names, writable }),
          chart(series, `${type.name}.${field.name}`)))))));

/**
 * Shows the charts of the components that an entity lacks at this point of the timeline.
 * @param {Series | undefined} series @param {Value[]} records those that it has
 */
function otherTimes(series, records) {
  const lacking = Object.keys(series?.fields ?? {})
    .filter((field) => !records.some(({ type }) => field.startsWith(`${type.name}.`)));
  return lacking.length > 0 && [
    h('h2', {}, 'At other times'),
    h('div.cards', {}, h('section.card', {}, h('table.fields', {}, h('tbody', {}, lacking.map((field) =>
      h('tr', { key: field }, h('th', { scope: 'row' }, field), h('td', {}, chart(series, field)))))))),
  ];
}

/** @type {Record<string, [plain: string, inTree?: string]>} */
const captions = { out: ['→ targets', '→ parent'], in: ['← sources', '← children'], both: ['↔ both ways'] };

/** @param {number} id @param {string} relation @param {string} side */
function edges(id, relation, side) {
  const setting = `${relation}.${side}`;
  const feed = watch('edges', { relation, side, entity: id, skip: here().settings[setting] });
  if (!feed.data || feed.problem) {
    return h('section.card', { key: setting },
      h('header', {}, h('h3', {}, relation), progress(feed)), errorMessage(feed.problem?.message));
  }
  const { type, skip, total, ends, names } = feed.data;
  const tree = type.rules.includes('tree');
  const writable = mayEdit(feed);
  const rowOf = (/** @type {number} */ far) =>
    side === 'in' ? { type: relation, from: far, to: id } : { type: relation, from: id, to: far };
  return h('section.card', { key: setting, 'data-edges': setting },
    h('header', {},
      h('h3', {}, h('a', { href: typeLink(type) }, relation)),
      h('span.note', {}, captions[side][Number(tree)], total > 1 && ` · ${formatCount(total)}`),
      tree && side === 'in' && h('a.aside', { href: link('tree', { relation, root: id }) }, 'Show as a tree')),
    h('div.scroll', { key: skip }, h('table.grid', {},
      type.fields.length > 0 &&
        h('thead', {}, h('tr', {}, h('th', {}, 'entity'), type.fields.map((f) => h('th', {}, f.name)), h('td'))),
      h('tbody', {}, ends.map((end) => h('tr', { key: end.id },
        h('td', {}, entity(end.id, names)),
        type.fields.map((field, i) =>
          h('td', {}, editable({ row: rowOf(end.id), field, cell: end.cells?.[i] ?? null, names, writable }))),
        h('td.rest', {}, chips(end.components))))))),
    edgePager(feed.data, (to) => replaceSettings({ [setting]: to })));
}

export function resourcesView() {
  const feed = watch('resources');
  const { records, names = {} } = feed.data ?? {};
  const writable = mayEdit(feed);
  const seriesOf = (/** @type {Value} */ { type }) =>
    type.fields.some((field) => field.numeric) ? watchSeries({ resource: type.name })?.data : undefined;
  return [
    notice(feed.problem?.message),
    records?.length === 0 && empty('This world has no resources.'),
    h('div.cards', { 'data-gone': Boolean(feed.problem) },
      records?.map((record) => card(record, record.type.name, { names, writable, series: seriesOf(record) }))),
  ];
}
