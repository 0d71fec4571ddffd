/** @import { Cell, Field, Names, Page, World } from './answers.js' */
import { h } from './dom.js';
import { watch } from './feed.js';
import { chips, empty, pager, plural, progress, value } from './parts.js';
import { here, pushSettings, replaceSettings } from './place.js';
import { queryBox } from './querybox.js';

/** On a small screen the rows come first, and the SQL waits until it is asked for. */
const roomForSQL = matchMedia('(min-width: 700px) and (min-height: 600px)');

export function queryView(/** @type {World} */ { types }) {
  const { q, skip, sql, sort, order } = here().settings;
  const rows = watch('rows', { q, skip, sort, order });
  const page = rows.problem ? undefined : rows.data;
  const box = queryBox({ types, problem: rows.problem, placeholder: example(types), action: 'Run' });
  if (!page) {
    const failed = rows.problem || rows.cancelled;
    return [box, h('div.toolbar', {}, progress(rows), sort && failed && unsortButton())];
  }

  const showSQL = sql ? sql === 'on' : roomForSQL.matches;
  const toggleSQL = () => replaceSettings({ sql: showSQL ? 'off' : 'on' });
  const whole = page.skip === 0 && !page.more;
  const count = whole ? undefined : watch('count', { q });
  const tally = count ? count.data : { rows: page.rows.length, more: false };
  const total = tally?.more ? undefined : tally?.rows;
  const list = { skip: page.skip, shown: page.rows.length, more: page.more, total };
  const uncounted = count?.problem?.message ?? (!count?.cancelled && 'Counting…');
  return [
    box,
    h('div.toolbar', {},
      h('strong.tally', {}, tally ? [tally.more && 'More than ', plural(tally.rows, 'row')] : uncounted),
      count ? progress(rows, count) : progress(rows),
      pager(list, (to) => rearrange({ skip: to })),
      h('button.sql', { 'aria-pressed': showSQL, onclick: toggleSQL }, 'SQL')),
    showSQL && h('pre.card', { tabindex: 0, 'aria-label': 'SQL' }, page.sql),
    page.rows.length > 0 ? table(page) : empty(whole ? 'Nothing matches.' : 'This page is past the last row.'),
  ];
}

/** Shows another page or order from its top. The table stays, and with it the focus and the columns that are in sight. */
function rearrange(/** @type {import('./place.js').Settings} */ changes) {
  pushSettings(changes);
  document.getElementById('results')?.scrollTo({ top: 0 });
}

/** A sort can fail, or take too long. There is then no heading to click, so this ends it. */
const unsortButton = () => h('button', { onclick: () => rearrange({ sort: '', order: '' }) }, 'Do not sort');

function example(/** @type {World['types']} */ types) {
  const terms = ['component', 'relation'].flatMap((kind) => types.find((type) => type.kind === kind)?.name ?? []);
  return terms.length > 0 ? `Every entity, or try: ${terms.join(', ')}` : 'Every entity';
}

function table(/** @type {Page} */ { columns, rows, names }) {
  const bare = columns.length === 1;
  const region = { key: here().settings.q, id: 'results', tabindex: 0, role: 'region', 'aria-label': 'Results' };
  return h('div.card.scroll', region, h('table.grid.results', {},
    h('thead', {}, h('tr', {},
      columns.map(heading),
      h('th.rest', {}, bare && 'components'))),
    h('tbody', {}, rows.map(({ cells, components }) => h('tr', { key: cells[0]?.text },
      columns.map((column, i) => h(column.numeric ? 'td.number' : 'td', {}, shown(column, cells[i], names))),
      h('td.rest', {}, chips(components)))))));
}

/**
 * Returns a column's heading. A click sorts by it, a second reverses that, and a third goes back to the query's order.
 * @param {Field} column
 */
function heading({ name, type, numeric }) {
  const { sort, order } = here().settings;
  const state = sort !== name ? 'none' : order === 'desc' ? 'descending' : 'ascending';
  const next = {
    none: { sort: name, order: '' }, ascending: { sort: name, order: 'desc' }, descending: { sort: '', order: '' },
  }[state];
  return h(numeric ? 'th.number' : 'th', { 'aria-sort': state },
    h('button.sort', { name, title: `${type}; click to sort`, onclick: () => rearrange({ ...next, skip: 0 }) }, name));
}

/** @param {Field} column @param {Cell} cell @param {Names} names */
function shown(column, cell, names) {
  const isTarget = /^entity\(\d+\)$/.test(column.name);
  return isTarget && !cell ? h('span.null', {}, 'absent') : value(column, cell, names);
}
