// The frame around every view.

/** @import { World } from './answers.js' */
import { focus, h, patch, redraw, start } from './dom.js';
import { strayForm } from './editor.js';
import { entityView, resourcesView } from './entity.js';
import { connection, sweep, watch } from './feed.js';
import { amount, complaint, empty } from './parts.js';
import { entityLink, here, link } from './place.js';
import { plotView } from './plot.js';
import { queryView } from './results.js';
import { treeView } from './tree.js';
import { kinds, typeLink, typesView } from './types.js';

/** @type {Map<string, {title: string, draw: (world: World) => import('./dom.js').Content}>} */
const views = new Map([
  ['', { title: 'Types', draw: typesView }],
  ['query', { title: 'Query', draw: queryView }],
  ['tree', { title: 'Tree', draw: treeView }],
  ['plot', { title: 'Plot', draw: plotView }],
  ['resources', { title: 'Resources', draw: resourcesView }],
  ['entity', { title: 'Entity', draw: entityView }],
]);

/** Where each tab was left, so that a look at an entity does not lose a query or a plot. */
const lastLinks = new Map();

function header(/** @type {World | undefined} */ world) {
  const tabs = [...views].filter(([name]) => name !== 'entity');
  const state = connection.lost ? 'Disconnected' : connection.paused ? 'Paused' : 'Live';
  const togglePause = () => {
    connection.paused = !connection.paused;
    redraw();
  };
  const find = (/** @type {KeyboardEvent & {target: HTMLInputElement}} */ { key, target, isComposing }) => {
    if (key !== 'Enter' || isComposing || !target.value) return;
    location.hash = entityLink(target.value);
    target.value = '';
  };
  return h('header.top', {},
    h('a.brand', { href: link('') }, h('img', { src: 'icon.svg', alt: 'sqlecs' }), h('bdi', {}, world?.name)),
    h('nav.tabs', { 'aria-label': 'Views' }, tabs.map(([name, { title }]) =>
      h('a', { href: lastLinks.get(name) ?? link(name), 'aria-current': name === here().view && 'page' }, title))),
    h('input', {
      id: 'find', placeholder: 'Go to an id or a name', 'aria-label': 'Go to an entity', autocomplete: 'off',
      onkeydown: find,
    }),
    world && h('span.chip', {}, world.write ? 'editable' : 'read-only'),
    h('button.live', { 'data-state': state, title: 'Pause or resume updates', onclick: togglePause }, state));
}

function sidebar(/** @type {World} */ world) {
  /** @param {string} name @param {string} href @param {number} [rows] */
  const item = (name, href, rows) =>
    h('a', { key: name, href, 'aria-current': rows !== undefined && href === location.hash && 'page' },
      h('span', {}, name), rows !== undefined && h('span.note', {}, amount(rows)));
  return h('nav.side', { 'aria-label': 'Types' },
    item('All entities', link('query'), world.entities),
    kinds.map(([kind, title]) => {
      const types = world.types.filter((type) => type.kind === kind);
      return types.length > 0 && [
        h('h2', {}, title),
        types.map((type) => item(type.name, typeLink(type), kind === 'resource' ? undefined : type.rows)),
      ];
    }));
}

const app = /** @type {HTMLElement} */ (document.getElementById('app'));

start(() => {
  const { data: world, problem } = watch('world');
  const { view: name, settings } = here();
  const view = views.get(name);
  lastLinks.set(name, link(name, settings));
  document.title = [settings.entity ?? view?.title, world?.name, 'sqlecs'].filter(Boolean).join(' · ');
  const focused = document.activeElement;
  patch(app, [
    header(world),
    // The key starts each view at its top. It comes before the list of types, for the Tab key's sake.
    h('main', { key: `${name} ${settings.entity}`, 'data-view': name, tabindex: -1 },
      complaint(connection.lost ? 'The server does not answer. The page will go on when it does.' : problem?.message),
      world && (view ? view.draw(world) : empty('There is no such view.')),
      strayForm()),
    world && sidebar(world),
  ]);
  if (focused instanceof HTMLElement && document.activeElement === document.body) focused.focus(); // it may have moved
  sweep();
});

addEventListener('hashchange', () => {
  redraw();
  if (document.activeElement === document.body) app.querySelector('main')?.focus();
});

addEventListener('keydown', (event) => {
  const typing = event.target instanceof Element && event.target.matches('input, textarea, select');
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !['/', 'g'].includes(event.key)) return;
  event.preventDefault();
  if (event.key === '/' && !document.getElementById('query')) {
    location.hash = lastLinks.get('query') ?? link('query');
    redraw();
  }
  focus(event.key === '/' ? 'query' : 'find');
});
