// A tree relation, of which only the open branches are asked for. The URL lists those, and the page that each is on.

/** @import { End, Names, World } from './answers.js' */
import { h } from './dom.js';
import { watch } from './feed.js';
import { amount, chips, complaint, edgePager, empty, entity, plural, progress, select } from './parts.js';
import { amend, here, link } from './place.js';
import { treesOf } from './types.js';

export function treeView(/** @type {World} */ world) {
  const trees = treesOf(world.types);
  const { relation = trees[0], root } = here().settings;
  if (!relation) return empty('This world has no tree relation.');
  const top = branchOf(relation, root);
  const owner = root ? watch('entity', { entity: root }).data : undefined;
  const parent = root ? watch('edges', { relation, side: 'out', entity: root }).data?.ends[0] : undefined;
  return [
    h('div.toolbar', {},
      select('Relation', relation, trees.map((name) => [name, name]),
        (name) => (location.hash = link('tree', { relation: name }))),
      top.data && h('strong', {}, root ? plural(top.data.total, 'child', 'children') : plural(top.data.total, 'root')),
      owner && h('span', {}, 'of ', entity(owner.id, owner.names)),
      parent && h('a', { href: link('tree', { relation, root: parent.id, open: root }) }, 'Up one level'),
      root && h('a', { href: link('tree', { relation }) }, 'All roots')),
    top.data?.total === 0 ? empty('No edges here.') : h('div.card.tree', { onkeydown }, branch(relation, root)),
  ];
}

/** @param {string} relation @param {string} [id] of the parent, or none for the roots */
const branchOf = (relation, id) =>
  watch('edges', { relation, side: id ? 'in' : 'roots', entity: id, skip: here().settings[`skip${id ?? ''}`] });

/** @param {string} relation @param {string} [id] @returns {import('./dom.js').Content} */
function branch(relation, id) {
  const feed = branchOf(relation, id);
  const { data } = feed;
  return h('ul', {},
    data?.ends.map((end) => node(relation, end, data.names)),
    h('li.end', {},
      data && edgePager(data, (skip) => amend({ [`skip${id ?? ''}`]: skip })),
      complaint(feed.problem?.message),
      !(feed.answered && !feed.cancelled) && progress(feed)));
}

/** @param {string} relation @param {End} end @param {Names} names */
function node(relation, { id, children, components }, names) {
  const { open = '', root } = here().settings;
  const others = open.split('.').filter((other) => other && other !== String(id));
  // The root comes round again only in a damaged file that has a cycle.
  const expanded = Boolean(children) && open.split('.').includes(String(id)) && String(id) !== root;
  const toggle = () => amend({ open: (expanded ? others : [...others, id]).join('.') });
  return h('li', { key: id, 'data-id': id },
    h('div.node', {},
      children
        ? h('button.twist', { 'aria-expanded': expanded, 'aria-label': `Children of ${id}`, onclick: toggle })
        : h('span.twist'),
      entity(id, names),
      children !== undefined &&
        h('a.children', { href: link('tree', { relation, root: id }), title: 'Show this branch' }, amount(children)),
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
