// A field's value and, where the world may be written, the form that edits it. One is open at a time.

/** @import { Cell, Field, Names, Value } from './answers.js' */
import { focus, h, redraw } from './dom.js';
import { refresh, watch } from './feed.js';
import { complaint, value } from './parts.js';

/**
 * @typedef {{type: string, from?: number, to?: number}} Row
 * @typedef {object} Draft
 * @property {string} id of the button that opened it
 * @property {Row} row
 * @property {Field} field
 * @property {boolean} quoted
 * @property {boolean} [drawn] in this drawing of the page
 * @property {boolean} [saving]
 * @property {string} [problem]
 */

/** @type {Draft | undefined} */
let draft;
addEventListener('hashchange', () => (draft = undefined));

const input = Object.assign(document.createElement('textarea'), { id: 'draft', rows: 1, spellcheck: false });

/** A text area would hide or change these, so a string that has one is edited as JSON. */
const unprintable = /[\0-\x08\x0b-\x1f]/;

/** @param {Row} row @param {Field} field @param {Cell} cell @param {Names} names */
export function editable(row, field, cell, names) {
  const id = ['edit', row.type, row.from, row.to, field.name].filter(Boolean).join('-');
  if (draft?.id === id) return form(draft);
  const open = () => {
    const quoted = unprintable.test(cell?.text ?? '');
    draft = { id, row, field, quoted };
    input.value = quoted ? JSON.stringify(cell?.text) : (cell?.text ?? '');
    redraw();
    input.focus();
    input.select();
  };
  return h('div.value', {},
    h('span', {}, value(field, cell, names)),
    watch('world').data?.write && !cell?.cut &&
      h('button.edit', { id, 'aria-label': `Edit ${row.type}.${field.name}`, onclick: open }, 'Edit'));
}

/** Returns the open form if no view has drawn it: its row has gone, or moved to another page. It is called last. */
export function strayForm() {
  if (!draft) return null;
  const stray = !draft.drawn && h('section.card.stray', {},
    h('p.note', {}, `The row of ${draft.row.type}.${draft.field.name} is no longer on this page.`), form(draft));
  draft.drawn = false;
  return stray;
}

function form(/** @type {Draft} */ open) {
  const { row, field } = open;
  open.drawn = true;
  input.ariaLabel = `${row.type}.${field.name}`;
  input.ariaInvalid = String(Boolean(open.problem));
  const close = () => {
    if (draft !== open) return;
    draft = undefined;
    redraw();
    focus(open.id);
  };
  const save = async (/** @type {string | null} */ typed) => {
    if (open.saving) return;
    Object.assign(open, { saving: true, problem: undefined });
    redraw();
    open.problem = await put(row, field, typed, open.quoted);
    open.saving = false;
    if (!open.problem) close();
    refresh();
  };
  const submit = () => save(input.value);
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.isComposing) return;
    if (event.key === 'Escape') close();
    if (event.key === 'Enter' && !event.shiftKey && event.target === input) {
      event.preventDefault();
      void submit();
    }
  };
  return h('div.editor', { onkeydown },
    input,
    h('div.actions', {},
      h('button.primary', { onclick: submit }, open.saving ? 'Saving…' : 'Save'),
      field.null && h('button', { onclick: () => save(null) }, 'Set to null'),
      h('button', { onclick: close }, 'Cancel'),
      open.quoted && h('span.note', {}, 'As a JSON string')),
    complaint(open.problem));
}

/**
 * @param {Row} row @param {Field} field @param {string | null} typed @param {boolean} quoted
 * @returns {Promise<string | undefined>} why the value was not saved
 */
async function put(row, field, typed, quoted) {
  try {
    const text = quoted && typed !== null ? JSON.parse(typed) : typed;
    const response = await fetch('api/field', {
      method: 'PUT',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify({ ...row, field: field.name, text }),
    });
    return response.ok ? undefined : (await response.json()).message;
  } catch (error) {
    return error instanceof SyntaxError ? error.message : 'The server did not answer; is sqlecs serve still running?';
  }
}

/**
 * Shows a component or a resource.
 * @param {Value} record @param {Names} names @param {import('./dom.js').Content} title @param {number} [from]
 */
export const card = ({ type, cells }, names, title, from) =>
  h('section.card', { key: type.name },
    h('header', {}, h('h3', {}, title)),
    type.fields.length === 0 && h('p.note', {}, 'No fields'),
    h('table.fields', {}, h('tbody', {}, type.fields.map((field, i) =>
      h('tr', { key: field.name },
        h('th', { scope: 'row' }, field.name, ' ', h('span.kind', {}, field.type)),
        h('td', {}, editable({ type: type.name, from }, field, cells[i], names)))))));
