// The box in which a query is typed, with completion and its mistake marked in place.

/** @import { Definition, Problem } from './answers.js' */
import { complete } from './completion.js';
import { h, redraw } from './dom.js';
import { refresh } from './feed.js';
import { complaint } from './parts.js';
import { adjust, here } from './place.js';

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
/** @type {ReturnType<typeof complete>} */
let menu = { prefix: '', offers: [] };
/** The offer that the arrow keys have reached. Until they have, Enter runs the query. */
let chosen = -1;

/** @param {'closed' | 'typed' | 'asked'} how */
function offer(how) {
  const text = input.value.slice(0, input.selectionStart);
  menu = complete(text, types);
  const finished = menu.offers.length === 1 && menu.offers[0].word === menu.prefix;
  const begun = menu.prefix !== '' || text.endsWith('.');
  if (how === 'closed' || (how === 'typed' && (finished || !begun))) menu.offers = [];
  chosen = -1;
  redraw();
}

function accept(/** @type {number} */ i) {
  const caret = input.selectionStart;
  input.setRangeText(menu.offers[i].word, caret - menu.prefix.length, caret, 'end');
  offer('closed');
}

function run() {
  offer('closed');
  if (input.value === (here().settings.q ?? '')) refresh();
  else adjust({ q: input.value, skip: 0 });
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
    if (n > 0 && ['Escape', 'ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(key)) offer('closed');
    return;
  }
  event.preventDefault();
});

/** Returns the text with a mark on the word at an offset in its bytes. */
function marked(/** @type {string} */ text, /** @type {number} */ offset) {
  const before = new TextDecoder().decode(new TextEncoder().encode(text).subarray(0, offset));
  const rest = text.slice(before.length);
  const culprit = /^([\p{L}\p{M}\p{N}_]+|"[^"]*"?|.)/u.exec(rest)?.[0] ?? '';
  return [before, h('mark', {}, culprit || ' '), rest.slice(culprit.length)];
}

/**
 * @param {{types: Definition[], problem?: Problem, placeholder: string, action: string}} box
 */
export function queryBox({ problem, placeholder, action, ...world }) {
  const { view, settings: { q = '' } } = here();
  if (source !== `${view} ${q}`) [source, input.value, menu.offers] = [`${view} ${q}`, q, []];
  types = world.types;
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
          }, word, h('span.kind', {}, detail))))),
      h('button.primary', { onclick: run }, action)),
    complaint(problem?.message));
}
