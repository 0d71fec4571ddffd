// A tree relation, of which only the open branches are asked for. The URL lists those, and the page that each is on.

/** @import { End, Names, World } from './answers.js' */
import { h } from './dom.js';
import { followEntity } from './entity.js';
import { watch } from './feed.js';
import { chips, edgePager, empty, entity, errorMessage, formatCount, notice, plural, progress, select } from './parts.js';
import { go, here, link, replaceSettings } from './place.js';
import { treesOf } from './types.js';

export function treeView(/** @type {World} */ world) {
  const trees = treesOf(world.types);
  const { relation = trees[0], root } = here().settings;
  if (!relation) return empty('This world has no tree relation.');
  const chooser = select('Relation', relation, trees.map((name) => [name, name]),
    (name) => go(link('tree', { relation: name })));
  const allRoots = root && h('a', { href: link('tree', { relation }) }, 'All roots');
  const owner = root ? followEntity('root') : undefined;
  if (owner && (!owner.id || owner.feed.problem)) {
    return [h('div.toolbar', {}, chooser, allRoots), notice(owner.feed.problem?.message)];
  }
  const top = branchOf(relation, root).data;
  const parent = root ? watch('edges', { relation, side: 'out', entity: root }).data?.ends[0] : undefined;
  // The parent's page of children is the one that holds this root.
  const up = parent && link('tree', { relation, root: parent.id, open: owner?.id, around: owner?.id });
  return [
    h('div.toolbar', {},
      chooser,
      top && h('strong', {}, root ? plural(top.total, 'child', 'children') : plural(top.total, 'root')),
      owner?.feed.data && h('span', {}, 'of ', entity(owner.feed.data.id, owner.feed.data.names)),
      up && h('a.up', { href: up }, 'Up one level'),
      allRoots),
    top?.total === 0
      ? empty('No edges here.')
      : h('div.card.tree', { key: `${relation} ${root}`, onkeydown }, branch(relation, root)),
  ];
}

/** @param {string} relation @param {string} [id] of the parent, or none for the roots */
function branchOf(relation, id) {
  const { settings } = here();
  const skip = settings[skipSetting(id)];
  const around = id === settings.root ? settings.around : undefined;
  const feed = watch('edges', { relation, side: id ? 'in' : 'roots', entity: id, skip, around });
  if (around && feed.answered) queueMicrotask(() => land(around, skipSetting(id), feed.data?.skip));
  return feed;
}

/** Returns the name of the setting that says which page a branch is on. */
const skipSetting = (/** @type {string | undefined} */ id) => `skip${id ?? ''}`;

/**
 * Ends a move up one level, once the page that holds the child is known. That page goes into the URL, and the child
 * gets the focus.
 * @param {string} child @param {string} setting @param {number} [skip]
 */
function land(child, setting, skip) {
  if (here().settings.around !== child) return;
  replaceSettings({ around: '', [setting]: skip });
  const anchor = document.querySelector(`[data-id="${CSS.escape(child)}"] a`);
  if (anchor instanceof HTMLElement) anchor.focus();
}

/** @param {string} relation @param {string} [id] @returns {import('./dom.js').Content} */
function branch(relation, id) {
  const feed = branchOf(relation, id);
  const data = feed.problem ? undefined : feed.data;
  return h('ul', {},
    data?.ends.map((end) => node(relation, end, data.names)),
    h('li.end', {},
      data && edgePager(data, (skip) => replaceSettings({ [skipSetting(id)]: skip })),
      errorMessage(feed.problem?.message),
      !(feed.answered && !feed.cancelled) && progress(feed)));
}

/** @param {string} relation @param {End} end @param {Names} names */
function node(relation, { id, children, components }, names) {
  const { open = '', root } = here().settings;
  const others = open.split('.').filter((other) => other && other !== String(id));
  // The root comes round again only in a damaged file that has a cycle.
  const expanded = Boolean(children) && open.split('.').includes(String(id)) && String(id) !== root;
  const toggle = () => replaceSettings({ open: (expanded ? others : [...others, id]).join('.') });
  return h('li', { key: id, 'data-id': id },
    h('div.node', {},
      children
        ? h('button.twist', { 'aria-expanded': expanded, 'aria-label': `Children of ${id}`, onclick: toggle })
        : h('span.twist'),
      entity(id, names),
      children !== undefined &&
        h('a.children', { href: link('tree', { relation, root: id }), title: 'Show this branch' }, formatCount(children)),
      chips(components)),
    expanded && branch(relation, String(id)));
}

/** Up and down move between rows; right opens a branch, and left closes it or goes to the parent. */
function onkeydown(/** @type {KeyboardEvent} */ event) {
  const row = /** @type {Element} */ (event.target).closest('.node');
  if (!row || event.altKey || event.metaKey || !event.key.startsWith('Arrow')) return;
  event.preventDefault();
  const rows = [...document.querySelectorAll('.node')];
  const twist = row.querySelector('button');
  if (twist && event.key === (twist.ariaExpanded === 'true' ? 'ArrowLeft' : 'ArrowRight')) return twist.click();
  const next = event.key === 'ArrowLeft'
    ? row.closest('ul')?.previousElementSibling
    : rows[rows.indexOf(row) + (event.key === 'ArrowUp' ? -1 : 1)];
  next?.querySelector('a')?.focus();
}
