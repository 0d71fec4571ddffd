// The box in which a query is typed, with completion and its mistake marked in place.

/** @import { Definition, Problem } from './answers.js' */
/** @import { Completion } from './completion.js' */
import { complete } from './completion.js';
import { h, redraw } from './dom.js';
import { refresh, watch } from './feed.js';
import { errorMessage } from './parts.js';
import { here, pushSettings } from './place.js';

const input = document.createElement('textarea');
const attributes = {
  id: 'query', rows: '1', spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off',
  role: 'combobox', 'aria-label': 'Query', 'aria-autocomplete': 'list', 'aria-controls': 'offers',
};
for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);

/** The view and query that the box was last filled from. */
let source = '';
/** @type {Definition[]} */
let types = [];
/** @typedef {'closed' | 'typed' | 'asked'} Opening Why the menu of offers is open, if it is. */
/** @type {Opening} */
let opened = 'closed';
/** @type {Completion} */
const noMenu = { start: 0, end: 0, prefix: '', offers: [] };
/** The menu as it was last drawn. */
let menu = noMenu;
/** The offer that the arrow keys have reached. Until they have, Enter runs the query. */
let chosen = -1;

/** @param {Opening} how */
function offer(how) {
  opened = how;
  chosen = -1;
  redraw();
}

/** Returns the menu for the text as it is now. While the user types, there is one only for a word that is under way. */
function currentMenu() {
  if (opened === 'closed') return noMenu;
  const namesLike = (/** @type {string} */ text) => watch('names', { text }).data ?? [];
  const next = complete(input.value, input.selectionStart, types, namesLike);
  const finished = next.offers.length === 1 && next.offers[0].word === input.value.slice(next.start, next.end);
  const begun = next.prefix !== '' || /[.@["]/.test(input.value.charAt(input.selectionStart - 1));
  // A word that is right as it stands may still be in its middle, where Tab must not leave the box.
  const atEnd = input.selectionStart === next.end;
  return opened === 'typed' && ((finished && atEnd) || !begun) ? noMenu : next;
}

function accept(/** @type {number} */ i) {
  const { word } = menu.offers[i];
  input.setRangeText(word, menu.start, menu.end, 'end');
  offer(word === '@' ? 'typed' : 'closed');
}

function run() {
  offer('closed');
  if (input.value === (here().settings.q ?? '')) refresh();
  else pushSettings({ q: input.value, skip: 0, sort: '', order: '' });
}

input.addEventListener('input', () => offer('typed'));
input.addEventListener('click', () => offer('closed'));
// A drawing that removes the box blurs it, and must end before the next begins.
input.addEventListener('blur', () => queueMicrotask(() => offer('closed')));
input.addEventListener('keydown', (event) => {
  const { key } = event;
  const n = menu.offers.length;
  if (event.isComposing) return;
  if (n > 0 && (key === 'ArrowDown' || key === 'ArrowUp')) {
    chosen = key === 'ArrowDown' ? (chosen + 1) % n : (Math.max(chosen, 0) + n - 1) % n;
    redraw();
    document.getElementById(`offer-${chosen}`)?.scrollIntoView({ block: 'nearest' });
  } else if (n > 0 && ((key === 'Tab' && !event.shiftKey) || (key === 'Enter' && chosen >= 0))) {
    accept(Math.max(chosen, 0));
  } else if (key === 'Enter' && !event.shiftKey) {
    run();
  } else if ((key === ' ' && event.ctrlKey) || (key === 'ArrowDown' && input.selectionStart === input.value.length)) {
    offer('asked');
  } else {
    if (opened !== 'closed' && ['Escape', 'ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(key)) offer('closed');
    return;
  }
  event.preventDefault();
});

/** Returns the text with a mark on the word at an offset in its bytes. */
function marked(/** @type {string} */ text, /** @type {number} */ offset) {
  const before = new TextDecoder().decode(new TextEncoder().encode(text).subarray(0, offset));
  const rest = text.slice(before.length);
  const culprit = /^((@\s*)?([\p{L}\p{M}\p{N}_]+|"(?:[^"\\]|\\.)*"?)|.)/u.exec(rest)?.[0] ?? '';
  return [before, h('mark', {}, culprit || ' '), rest.slice(culprit.length)];
}

/**
 * @param {{types: Definition[], problem?: Problem, placeholder: string, action: string}} box
 */
export function queryBox({ problem, placeholder, action, ...world }) {
  const { view, settings: { q = '' } } = here();
  if (source !== `${view} ${q}`) {
    source = `${view} ${q}`;
    input.value = q;
    opened = 'closed';
  }
  types = world.types;
  menu = currentMenu();
  chosen = Math.min(chosen, menu.offers.length - 1);
  input.placeholder = placeholder;
  input.ariaExpanded = String(menu.offers.length > 0);
  input.ariaInvalid = String(Boolean(problem) && input.value === q);
  input.setAttribute('aria-activedescendant', chosen < 0 ? '' : `offer-${chosen}`);
  const offset = input.value === q ? problem?.offset : undefined;
  return h('div.querybox', {},
    h('div.line', {},
      h('div.input', {},
        // The copy behind the text area holds the mark, and gives the box its height.
        h('div.backdrop', { 'aria-hidden': true }, offset === undefined ? input.value : marked(q, offset), '\u200b'),
        input,
        h('ul.offers', { id: 'offers', role: 'listbox', 'aria-label': 'Completions', hidden: menu.offers.length === 0 },
          menu.offers.map(({ word, detail }, i) => h('li', {
            id: `offer-${i}`, role: 'option', 'aria-selected': i === chosen,
            onmousedown: (/** @type {MouseEvent} */ event) => {
              event.preventDefault(); // the text area keeps the focus
              accept(i);
            },
          }, h('bdi', {}, word), h('span.kind', {}, detail))))),
      h('button.primary', { onclick: run }, action)),
    errorMessage(problem?.message));
}
