// The frame around every view, and the keys that work everywhere.

/** @import { World } from './answers.js' */
import { changesView } from './changes.js';
import { dialogIsOpen, drawDialog } from './dialogs.js';
import { focus, h, patch, redraw, start } from './dom.js';
import { strayForms } from './editor.js';
import { entityView, resourcesView } from './entity.js';
import { connection, loading, outdated, refresh, sweep, watch, watchPresent } from './feed.js';
import { empty, errorMessage, formatCount, notice } from './parts.js';
import { entityLink, go, here, inPast, link, linkWith } from './place.js';
import { plotView } from './plot.js';
import { queryView } from './results.js';
import { restoreSpot } from './spot.js';
import { currentStop, resting, stepBy, timeline, togglePlay } from './timeline.js';
import { treeView } from './tree.js';
import { kinds, typeLink, typesView, watchCounts } from './types.js';

/** @type {Map<string, {title: string, draw: (world: World) => import('./dom.js').Content}>} */
const views = new Map([
  ['', { title: 'Types', draw: typesView }],
  ['query', { title: 'Query', draw: queryView }],
  ['tree', { title: 'Tree', draw: treeView }],
  ['plot', { title: 'Plot', draw: plotView }],
  ['resources', { title: 'Resources', draw: resourcesView }],
  ['changes', { title: 'Changes', draw: changesView }],
  ['entity', { title: 'Entity', draw: entityView }],
]);

/**
 * The settings with which each view was left, so that a look at an entity does not lose a query or a plot.
 * @type {Map<string, import('./place.js').Settings>}
 */
const lastSettings = new Map();

const tabLink = (/** @type {string} */ view) => link(view, { ...lastSettings.get(view), at: here().settings.at });

function header(/** @type {World | undefined} */ world) {
  const tabs = [...views].filter(([name]) => name !== 'entity');
  const mode = inPast() ? 'past, read-only' : world?.write ? 'editable' : 'read-only';
  return h('header.top', {},
    h('a.brand', { href: link('') }, h('img', { src: 'icon.svg', alt: 'sqlecs' }), h('bdi', {}, world?.name)),
    h('nav.tabs', { 'aria-label': 'Views' }, tabs.map(([name, { title }]) =>
      h('a', { href: tabLink(name), 'aria-current': name === here().view && 'page' }, title))),
    findBox(),
    world && h('span.chip.mode', {}, mode),
    liveButton());
}

/** What has been typed into the box that finds an entity. */
let findText = '';

function findBox() {
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    findText = target.value.trim();
    redraw();
  };
  const onkeydown = (/** @type {KeyboardEvent & {target: HTMLInputElement}} */ { key, target, isComposing }) => {
    if (key !== 'Enter' || isComposing || !findText) return;
    const href = entityLink(findText);
    target.value = '';
    findText = '';
    go(href);
    redraw();
  };
  const names = /^#?\d*$/.test(findText) ? [] : (watch('names', { text: findText }).data ?? []);
  // These names would be read as something else, unless they are quoted.
  const spelt = (/** @type {string} */ name) => (/^[\s@]|^#?\d+$|\s$/.test(name) ? `@${JSON.stringify(name)}` : name);
  return [
    h('input', {
      id: 'find', placeholder: 'Id or name', 'aria-label': 'Go to an entity', autocomplete: 'off',
      list: 'found', oninput, onkeydown,
    }),
    h('datalist', { id: 'found' }, names.map((name) => h('option', { key: name, value: spelt(name) }))),
  ];
}

function liveButton() {
  const state = connection.lost ? 'Disconnected' : connection.paused ? 'Paused' : 'Live';
  const title = { Disconnected: 'Try again now', Paused: 'Resume updates', Live: 'Pause updates' }[state];
  const onclick = () => {
    connection.paused = state === 'Live';
    if (connection.paused) redraw();
    else refresh();
  };
  return h('button.live', { 'data-state': state, title, onclick }, state);
}

function sidebar(/** @type {World} */ world) {
  // To count the past is to load all of it, so that waits until the timeline rests.
  const feed = !inPast() || resting() ? watchCounts() : undefined;
  const counted = feed?.answered && !feed.problem ? feed.data : undefined;
  const current = linkWith({});
  /** @param {string} name @param {string} href @param {number} [rows] */
  const item = (name, href, rows) =>
    h('a', { key: name, href, 'aria-current': rows !== undefined && href === current && 'page' },
      h('span', {}, name), rows !== undefined && h('span.note', {}, formatCount(rows)));
  const rowsOf = (/** @type {string} */ name) =>
    counted?.types.find((type) => type.name === name && type.kind !== 'resource')?.rows;
  return h('nav.side', { 'aria-label': 'Types' },
    item('All entities', link('query'), counted?.entities),
    kinds.map(([kind, title]) => {
      const types = world.types.filter((type) => type.kind === kind);
      return types.length > 0 && [
        h('h2', {}, title),
        types.map((type) => item(type.name, typeLink(type), rowsOf(type.name))),
      ];
    }));
}

function viewContent(/** @type {World} */ world) {
  const view = views.get(here().view);
  if (!view) return empty('There is no such view.');
  const missing = currentStop() < 0 && watchPresent('snapshots').answered;
  if (missing) return errorMessage(`There is no snapshot named “${here().settings.at}”. It may have been dropped.`);
  return view.draw(world);
}

const app = /** @type {HTMLElement} */ (document.getElementById('app'));

start(() => {
  const { data: world, problem } = watchPresent('world');
  const { view, settings } = here();
  lastSettings.set(view, settings);
  app.classList.toggle('past', inPast());
  const focused = document.activeElement;
  patch(app, [
    header(world),
    world && timeline(world),
    // The key starts each view at its top. It comes before the list of types, for the Tab key's sake.
    h('main', { key: `${view} ${settings.entity}`, 'data-view': view, tabindex: -1 },
      notice(connection.lost ? 'The server does not answer. The page will go on when it does.' : problem?.message),
      world && viewContent(world),
      strayForms()),
    world && sidebar(world),
  ]);
  drawDialog();
  keepFocus(focused);
  const subject = app.querySelector('main h1')?.textContent?.trim() ?? views.get(view)?.title;
  document.title = [subject, settings.at, world?.name, 'sqlecs'].filter(Boolean).join(' · ');
  sweep();
  app.querySelector('main')?.setAttribute('aria-busy', String(outdated()));
  restoreSpot(loading());
});

/** Gives the focus back to an element that a drawing has moved, or to the view if the element has gone. */
function keepFocus(/** @type {Element | null} */ focused) {
  const lost = focused !== document.body && document.activeElement === document.body;
  if (!lost || !(focused instanceof HTMLElement)) return;
  if (focused.isConnected) focused.focus();
  else app.querySelector('main')?.focus({ preventScroll: true });
}

function focusQuery() {
  if (!document.getElementById('query')) go(tabLink('query'));
  focus('query');
}

/** @type {Map<string, () => void>} */
const shortcuts = new Map([
  ['/', focusQuery],
  ['g', () => focus('find')],
  ['p', togglePlay],
  ['ArrowLeft', () => stepBy(-1)],
  ['ArrowRight', () => stepBy(1)],
]);

/** Whether a key belongs to the element that it was pressed in. */
function isTaken(/** @type {KeyboardEvent} */ { key, target, defaultPrevented }) {
  if (defaultPrevented || dialogIsOpen() || !(target instanceof Element)) return true;
  const scrollsSideways = target.matches('.scroll') && target.scrollWidth > target.clientWidth;
  return target.matches('input:not(#time), textarea, select') || (key.startsWith('Arrow') && scrollsSideways);
}

addEventListener('keydown', (event) => {
  const action = shortcuts.get(event.key);
  if (!action || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
  event.preventDefault();
  action();
});
