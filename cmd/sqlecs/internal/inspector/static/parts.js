// The small pieces that several views share.

/** @import { Cell, Field, Names, Snapshot } from './answers.js' */
/** @import { Content } from './dom.js' */
/** @import { Feed } from './feed.js' */
import { h, redraw } from './dom.js';
import { refresh } from './feed.js';
import { here, link } from './place.js';

/** As on the server. */
const pageSize = 50;

export const formatCount = (/** @type {number} */ n) => n.toLocaleString('en-US');

/** @param {number} n @param {string} one @param {string} [many] */
export const plural = (n, one, many = `${one}s`) => `${formatCount(n)} ${n === 1 ? one : many}`;

export const chips = (/** @type {string[]} */ words = []) =>
  h('span.chips', {}, words.map((word) => h('span.chip', {}, word)));

export const empty = (/** @type {Content[]} */ ...content) => h('p.empty', {}, content);

export const errorMessage = (/** @type {string | undefined} */ message) =>
  message && h('p.problem', { role: 'alert' }, message);

/** Shows a problem with the whole view. It stays in sight however far the view is scrolled. */
export const notice = (/** @type {string | undefined} */ message) =>
  message && h('p.problem.notice', { role: 'alert' }, message);

const timeAlone = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const dateAndTime = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });

/** Returns the time of day of an RFC 3339 time, with its date unless that is today. */
export function clockTime(/** @type {string} */ text) {
  const time = new Date(text);
  return (time.toDateString() === new Date().toDateString() ? timeAlone : dateAndTime).format(time);
}

export const isAutomatic = (/** @type {Snapshot} */ { name }) => name.startsWith('auto-');

/** Returns what a snapshot is called on the page. The name of an automatic one only spells its time at length. */
export function snapshotLabel(/** @type {Snapshot} */ snapshot) {
  if (isAutomatic(snapshot)) return clockTime(snapshot.time);
  const misleading = /^now$|^\s|\s$/i.test(snapshot.name); // it would pass for the present, or for another name
  return misleading ? `“${snapshot.name}”` : snapshot.name;
}

/** @returns {[string, string][]} the options of a list of snapshots */
export const snapshotOptions = (/** @type {Snapshot[]} */ snapshots) =>
  snapshots.map((snapshot) => [snapshot.name, snapshotLabel(snapshot)]);

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const secondsIn = [['day', 86400], ['hour', 3600], ['minute', 60]];
const relativeTime = new Intl.RelativeTimeFormat('en');

/** Says roughly how long ago an RFC 3339 time was. */
export function ago(/** @type {string} */ text) {
  const seconds = (Date.now() - Date.parse(text)) / 1000;
  const [unit, length] = secondsIn.find(([, n]) => seconds >= n) ?? [];
  return unit && length ? relativeTime.format(-Math.floor(seconds / length), unit) : 'under a minute ago';
}

/** @param {number} id @param {Names} names @param {string} [at] where on the timeline the link leads */
export function entity(id, names, at = here().settings.at) {
  const gone = names[id] === null;
  return h('a.entity', { href: link('entity', { entity: id, at }), 'data-gone': gone, title: gone && 'Not alive' },
    h('span.id', {}, `#${id}`), names[id] && [' ', h('bdi', {}, names[id])]);
}

/**
 * Shows a field's value, with a link for each entity in it.
 * @param {Field} field @param {Cell} cell @param {Names} names @param {string} [at] as for entity @returns {Content}
 */
export function value(field, cell, names, at) {
  if (!cell) return h('span.null', {}, 'null');
  if (cell.cut) return h('bdi.text', {}, cell.text, h('span.null', { title: 'Too long to show in full' }, '…'));
  if (field.type === 'entity') return entity(Number(cell.text), names, at);
  if (cell.text === '') return h('span.null', {}, 'empty');
  if (field.type !== 'entities' || cell.text === '[]') {
    return h(field.type === 'string' ? 'bdi.text' : 'span.literal', {}, cell.text);
  }
  /** @type {number[]} */
  const ids = JSON.parse(cell.text);
  return [
    ids.slice(0, pageSize).map((id, i) => [i > 0 && ', ', entity(id, names, at)]),
    ids.length > pageSize && h('span.null', {}, ` and ${formatCount(ids.length - pageSize)} more`),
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
    h('span', {}, shown > 0 ? `${formatCount(skip + 1)}–${formatCount(skip + shown)}` : 'past the end'),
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
 * @param {[value: string, label: string, group?: string][]} options
 * @param {(value: string) => void} choose
 */
export function select(label, chosen, options, choose) {
  if (!options.some(([value]) => value === chosen)) options = [...options, [chosen, chosen]];
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => choose(event.target.value);
  const optionsIn = (/** @type {string | undefined} */ group) =>
    options.filter((option) => option[2] === group).map(([value, text]) => h('option', { key: value, value }, text));
  const groups = [...new Set(options.map((option) => option[2]))];
  const content = groups.map((group) =>
    group ? h('optgroup', { key: group, label: group }, optionsIn(group)) : optionsIn(group));
  return h('label.choice', {}, label, h('select', { name: label, value: chosen, onchange }, content));
}
