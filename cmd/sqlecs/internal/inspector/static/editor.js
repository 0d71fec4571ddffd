// A field's value and, where the world may be written, the form that edits it.
//
// Once something has been typed, a form stays open until it is saved or cancelled, whatever else happens on the page.
// So several may be open, and one whose row is not on the page is shown in a corner.

/** @import { Cell, Field, Names } from './answers.js' */
/** @import { Feed } from './feed.js' */
import { focus, h, redraw } from './dom.js';
import { watchPresent } from './feed.js';
import { errorMessage, value } from './parts.js';
import { inPast } from './place.js';
import { Writer } from './write.js';

/** @typedef {{type: string, from?: number, to?: number}} Row */

/** @type {Map<string, Draft>} The open forms, by the id of the button that opened each. */
const drafts = new Map();

/** A text area would hide or change these, so a string that has one is edited as JSON. */
const unprintable = /[\0-\x08\x0b-\x1f]/;

class Draft {
  input = document.createElement('textarea');
  writer = new Writer();
  /** Whether the user has typed or saved. Until then, there is nothing to lose and nothing to write. */
  touched = false;
  /** Whether this drawing of the page has shown the form. */
  drawn = false;

  /** @param {string} id @param {Row} row @param {Field} field @param {Cell} cell */
  constructor(id, row, field, cell) {
    this.id = id;
    this.row = row;
    this.field = field;
    this.wasNull = !cell;
    this.quoted = unprintable.test(cell?.text ?? '');
    this.input.rows = 1;
    this.input.spellcheck = false;
    this.input.ariaLabel = `${row.type}.${field.name}`;
    this.input.placeholder = cell ? '' : 'null';
    this.input.value = this.quoted ? JSON.stringify(cell?.text) : (cell?.text ?? '');
    this.input.addEventListener('input', () => (this.touched = true));
  }

  close() {
    const hadFocus = this.input.parentElement?.contains(document.activeElement);
    this.writer.cancel();
    drafts.delete(this.id);
    redraw();
    if (hadFocus) focus(this.id);
  }

  submit() {
    if (!this.touched) return this.close();
    try {
      void this.save(this.quoted ? JSON.parse(this.input.value) : this.input.value);
    } catch (notJSON) {
      this.writer.problem = String(notJSON);
      redraw();
    }
  }

  async save(/** @type {string | null} */ text) {
    if (this.writer.busy) return;
    this.touched = true;
    this.input.readOnly = true; // what was typed now would be lost as the form closes
    const saved = await this.writer.send('field', { ...this.row, field: this.field.name, text });
    this.input.readOnly = false;
    if (saved) this.close();
  }

  onKey(/** @type {KeyboardEvent} */ event) {
    if (event.isComposing) return;
    if (event.key === 'Escape') this.close();
    if (event.key === 'Enter' && !event.shiftKey && event.target === this.input) {
      event.preventDefault();
      this.submit();
    }
  }

  draw() {
    this.drawn = true;
    this.input.ariaInvalid = String(Boolean(this.writer.problem));
    return h('div.editor', { onkeydown: (/** @type {KeyboardEvent} */ event) => this.onKey(event) },
      this.input,
      h('div.actions', {},
        h('button.primary', { onclick: () => this.submit() }, this.writer.busy ? 'Saving…' : 'Save'),
        this.field.null && !this.wasNull && h('button', { onclick: () => this.save(null) }, 'Set to null'),
        this.field.type === 'string' && this.wasNull && h('button', { onclick: () => this.save('') }, 'Set to empty'),
        h('button.cancel', { onclick: () => this.close() }, 'Cancel'),
        this.quoted && h('span.note', {}, 'As a JSON string')),
      errorMessage(this.writer.problem));
  }
}

/** Whether the values of a feed may be edited: they are those of the present, and their row is still there. */
export const mayEdit = (/** @type {Feed<unknown>} */ feed) =>
  Boolean(watchPresent('world').data?.write) && !inPast() && feed.answered && !feed.problem;

/**
 * Shows a field's value, or its open form.
 * @param {{row: Row, field: Field, cell: Cell, names: Names, writable: boolean}} shown
 */
export function editable({ row, field, cell, names, writable }) {
  const id = ['edit', row.type, row.from, row.to, field.name].filter(Boolean).join('-');
  const open = inPast() ? undefined : drafts.get(id);
  if (open && !open.drawn) return open.draw(); // an edge from an entity to itself is on its page twice
  const edit = () => {
    for (const other of drafts.values()) if (!other.touched) drafts.delete(other.id);
    const draft = drafts.get(id) ?? new Draft(id, row, field, cell);
    drafts.set(id, draft);
    redraw();
    draft.input.focus();
    draft.input.select();
  };
  return h('div.value', {},
    h('span', {}, value(field, cell, names)),
    writable && !cell?.cut &&
      h('button.edit', { id, 'aria-label': `Edit ${row.type}.${field.name}`, onclick: edit }, 'Edit'));
}

/** Shows the forms that no view has drawn, and closes those of them that are untouched. It is called last. */
export function strayForms() {
  const strays = [];
  for (const draft of drafts.values()) {
    if (!draft.drawn) {
      if (draft.touched) strays.push(stray(draft));
      else drafts.delete(draft.id);
    }
    draft.drawn = false;
  }
  return strays.length > 0 && h('div.strays', {}, strays);
}

function stray(/** @type {Draft} */ draft) {
  const { type, from, to } = draft.row;
  const owner = [from, to].filter(Boolean).map((id) => `#${id}`).join(' → ');
  const where = inPast() ? 'is edited in the present' : 'is no longer on this page';
  return h('section.card.stray', { key: draft.id },
    h('p.note', {}, `${type}.${draft.field.name}${owner && ` of ${owner}`} ${where}.`),
    draft.draw());
}

addEventListener('beforeunload', (event) => {
  if ([...drafts.values()].some((draft) => draft.writer.busy)) event.preventDefault();
});
