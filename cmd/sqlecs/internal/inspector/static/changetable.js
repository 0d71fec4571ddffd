// The tables that show how two versions of a world differ.

/** @import { Cell, Change, ChangeList, Field, Names, TypeChanges } from './answers.js' */
import { h } from './dom.js';
import { entity, formatCount, value } from './parts.js';

/** @typedef {{label: string, at: string}} Version Its heading, and where on the timeline its links lead. */

export const verbs = /** @type {const} */ (['added', 'changed', 'removed']);

/**
 * Shows how many rows of each type differ.
 * @param {TypeChanges[]} counts
 * @param {{chosen: string, linkTo: (type: string, verb?: string) => string}} [choice] if its cells are links
 */
export function countsTable(counts, choice) {
  /** @param {string} text @param {string} type @param {string} [verb] */
  const linked = (text, type, verb) => (choice ? h('a', { href: choice.linkTo(type, verb) }, text) : text);
  return h('table.grid.counts', {},
    h('thead', {}, h('tr', {}, h('th', {}, 'type'), verbs.map((verb) => h('th.number', {}, verb)))),
    h('tbody', {}, counts.map((row) => h('tr', { key: row.type, 'aria-current': row.type === choice?.chosen },
      h('td', {}, linked(row.type, row.type)),
      verbs.map((verb) => h('td.number', { 'data-verb': row[verb] > 0 && verb },
        row[verb] > 0 ? linked(formatCount(row[verb]), row.type, verb) : h('span.note', {}, '0')))))));
}

/**
 * Shows each row that differs, with a line for each field that does.
 * @param {ChangeList} list @param {{old: Version, new: Version}} versions
 */
export function changeTable(list, versions) {
  return h('table.changes', {},
    h('thead', {}, h('tr', {},
      h('th.row', {}, 'Row'), h('th', {}, 'Field'), h('th', {}, versions.old.label), h('th', {}, versions.new.label))),
    list.rows.map((change) => changeLines(change, list, versions)));
}

/** @param {Change} change @param {ChangeList} list @param {{old: Version, new: Version}} versions */
function changeLines(change, list, versions) {
  const { fields, rules } = list.types[change.type];
  const verb = !change.old ? 'added' : !change.new ? 'removed' : 'changed';
  const end = (/** @type {number} */ id) =>
    change.new ? entity(id, list.newNames, versions.new.at) : entity(id, list.oldNames, versions.old.at);
  const extent = change.fields.length > 0 ? { rowspan: change.fields.length } : { colspan: 4 };
  const heading = h('th.row', { scope: 'rowgroup', ...extent },
    h('span.chip', { 'data-verb': verb }, verb), ' ',
    h('span.kind', {}, change.type), ' ',
    change.from > 0 && end(change.from),
    change.to > 0 && [rules.includes('symmetric') ? ' ↔ ' : ' → ', end(change.to)]);

  /** @param {Field} field @param {Cell[] | null} cells @param {Names} names @param {Version} version */
  const side = (field, cells, names, version) => cells && value(field, cells[fields.indexOf(field)], names, version.at);
  const lines = fields.filter((field) => change.fields.includes(field.name)).map((field) => [
    h('td.field', {}, field.name),
    h('td.old', {}, side(field, change.old, list.oldNames, versions.old)),
    h('td.new', {}, side(field, change.new, list.newNames, versions.new)),
  ]);
  return h('tbody', { key: `${change.type} ${change.from} ${change.to}` },
    h('tr', {}, heading, lines[0]),
    lines.slice(1).map((line) => h('tr', {}, line)));
}
