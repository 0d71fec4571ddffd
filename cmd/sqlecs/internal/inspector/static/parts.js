// The small pieces that several views share.

/** @import { Cell, Field, Names } from './answers.js' */
/** @import { Content } from './dom.js' */
/** @import { Feed } from './feed.js' */
import { h, redraw } from './dom.js';
import { refresh } from './feed.js';
import { entityLink } from './place.js';

/** As on the server. */
const pageSize = 50;

export const amount = (/** @type {number} */ n) => n.toLocaleString('en-US');

/** @param {number} n @param {string} one @param {string} [many] */
export const plural = (n, one, many = `${one}s`) => `${amount(n)} ${n === 1 ? one : many}`;

export const chips = (/** @type {string[]} */ words = []) =>
  h('span.chips', {}, words.map((word) => h('span.chip', {}, word)));

export const empty = (/** @type {Content[]} */ ...content) => h('p.empty', {}, content);

export const complaint = (/** @type {string | undefined} */ message) =>
  message && h('p.problem', { role: 'alert' }, message);

/** @param {number} id @param {Names} names */
export const entity = (id, names) =>
  h('a.entity', { href: entityLink(id) }, h('span.id', {}, `#${id}`), names[id] && [' ', h('bdi', {}, names[id])]);

/** @param {Field} field @param {Cell} cell @param {Names} names @returns {Content} */
export function value(field, cell, names) {
  if (!cell) return h('span.null', {}, 'null');
  if (cell.cut) return h('bdi.text', {}, cell.text, h('span.null', { title: 'Too long to show in full' }, '…'));
  if (field.type === 'entity') return entity(Number(cell.text), names);
  if (cell.text === '') return h('span.null', {}, 'empty');
  if (field.type !== 'entities' || cell.text === '[]') {
    return h(field.type === 'string' ? 'bdi.text' : 'span.literal', {}, cell.text);
  }
  /** @type {number[]} */
  const ids = JSON.parse(cell.text);
  return [
    ids.slice(0, pageSize).map((id, i) => [i > 0 && ', ', entity(id, names)]),
    ids.length > pageSize && h('span.null', {}, ` and ${amount(ids.length - pageSize)} more`),
  ];
}

/**
 * The buttons that page through a list, if it needs any. They keep the focus at either end of it.
 * @param {{skip: number, shown: number, more: boolean, total?: number}} list
 * @param {(skip: number) => void} go
 */
export function pager({ skip, shown, more, total }, go) {
  if (skip === 0 && !more) return null;
  const last = total === undefined ? skip : Math.max(0, Math.ceil(total / pageSize) - 1) * pageSize;
  /** @param {string} label @param {string} sign @param {number} to */
  const button = (label, sign, to) =>
    h('button', { 'aria-label': label, title: label, 'aria-disabled': to === skip, onclick: () => go(to) }, sign);
  return h('div.pager', {},
    button('First page', '«', 0),
    button('Previous page', '‹', Math.max(0, skip - pageSize)),
    h('span', {}, shown > 0 ? `${amount(skip + 1)}–${amount(skip + shown)}` : 'past the end'),
    button('Next page', '›', more ? skip + pageSize : skip),
    button('Last page', '»', last));
}

/** @param {import('./answers.js').Edges} edges @param {(skip: number) => void} go */
export const edgePager = ({ skip, ends, total }, go) =>
  pager({ skip, shown: ends.length, more: skip + ends.length < total, total }, go);

/** Offers to cancel requests that are taking long, and to run them again. */
export function progress(/** @type {Feed<unknown>[]} */ ...feeds) {
  const cancelled = feeds.some((feed) => feed.cancelled);
  const cancel = () => {
    for (const feed of feeds) feed.cancel();
    redraw();
  };
  return h('span.progress', { role: 'status' }, (cancelled || feeds.some((feed) => feed.slow)) && [
    cancelled ? 'Cancelled' : [h('span.spinner'), 'Running…'],
    h('button', { onclick: cancelled ? refresh : cancel }, cancelled ? 'Run again' : 'Cancel'),
  ]);
}

/**
 * @param {string} label
 * @param {string} chosen
 * @param {[value: string, label: string][]} options
 * @param {(value: string) => void} choose
 */
export function select(label, chosen, options, choose) {
  if (!options.some(([value]) => value === chosen)) options = [...options, [chosen, chosen]];
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => choose(event.target.value);
  return h('label.choice', {}, label,
    h('select', { name: label, value: chosen, onchange },
      options.map(([value, text]) => h('option', { key: value, value }, text))));
}
