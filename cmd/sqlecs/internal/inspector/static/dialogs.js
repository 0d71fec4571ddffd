// The dialogs that save a snapshot and revert an entity. One is open at a time.

/** @import { RevertReport, Snapshot } from './answers.js' */
/** @import { Content } from './dom.js' */
import { changeTable, countsTable } from './changetable.js';
import { h, patch, redraw } from './dom.js';
import { errorMessage, formatCount, select, snapshotOptions } from './parts.js';
import { onNavigate, replaceSettings } from './place.js';
import { Writer } from './write.js';

const dialog = document.createElement('dialog');
dialog.setAttribute('aria-labelledby', 'dialog-title');
document.body.append(dialog);

/** @type {{writer: Writer, draw: () => Content} | undefined} */
let current;

/** @param {Writer} writer @param {() => Content} draw */
function open(writer, draw) {
  current = { writer, draw };
  redraw();
  dialog.showModal();
}

/** Closes the dialog, and cancels its write if that is under way. */
function close() {
  current?.writer.cancel();
  current = undefined;
  dialog.close();
}

dialog.addEventListener('cancel', close);
onNavigate(close);

export const dialogIsOpen = () => dialog.open;

export const drawDialog = () => patch(dialog, current?.draw());

const title = (/** @type {Content[]} */ ...content) => h('h1', { id: 'dialog-title' }, content);

const closeButton = (/** @type {string} */ label) => h('button.cancel', { onclick: close }, label);

export function openSaveDialog() {
  const writer = new Writer();
  const input = document.createElement('input');
  input.id = 'snapshot-name';
  input.autocomplete = 'off';
  input.value = `saved-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}`;
  const save = async () => {
    if (!writer.busy && (await writer.send('snapshot', { name: input.value.trim() }))) close();
  };
  input.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.isComposing) return;
    event.preventDefault();
    void save();
  });
  open(writer, () => [
    title('Save a snapshot'),
    h('p', {}, 'It keeps the world as it is now, and adds a stop to the timeline.'),
    h('label.choice', {}, 'Name', input),
    errorMessage(writer.problem),
    h('div.actions', {},
      closeButton('Cancel'),
      h('button.primary', { onclick: save }, writer.busy ? 'Saving…' : 'Save')),
  ]);
  input.select();
}

/** The server's status for a revert that would no longer touch the rows that were shown. */
const outOfDate = 412;

/** @param {number} entity @param {Snapshot[]} snapshots @param {string} snapshot the one to offer first */
export function openRevertDialog(entity, snapshots, snapshot) {
  const writer = new Writer();
  /** @type {RevertReport | undefined} What the revert would change, or has changed once it names an undo snapshot. */
  let report;
  /** @type {string | undefined} Why the user is asked again. */
  let warning;

  const preview = async (/** @type {string} */ name) => {
    snapshot = name;
    report = undefined;
    const answer = await writer.send('revert', { entity, snapshot });
    if (snapshot === name) report = answer;
    redraw();
  };
  const confirm = async () => {
    if (writer.busy || !report) return;
    warning = undefined;
    const done = await writer.send('revert', { entity, snapshot, confirm: report.digest });
    if (done) {
      report = done;
      replaceSettings({ at: '' });
      dialog.querySelector('button')?.focus();
    } else if (writer.status === outOfDate) {
      warning = writer.problem;
      await preview(snapshot);
    }
  };

  const drawDone = (/** @type {string} */ undo) => [
    title(`Reverted #${entity}`),
    h('p', {}, 'The snapshot ', h('strong', {}, undo), ' has the world as it was just before.'),
    h('div.actions', {}, closeButton('Close')),
  ];
  const drawQuestion = () => [
    title(`Revert #${entity}`),
    select('To the snapshot', snapshot, snapshotOptions(snapshots), preview),
    errorMessage(writer.problem ?? warning),
    report ? whatWillChange(report) : writer.busy && h('p.note', {}, 'Finding what would change…'),
    h('div.actions', {},
      closeButton('Cancel'),
      report && report.rows.length > 0 &&
        h('button.primary', { onclick: confirm }, writer.busy ? 'Reverting…' : 'Revert')),
  ];
  open(writer, () => (report?.undo ? drawDone(report.undo) : drawQuestion()));
  void preview(snapshot);
}

function whatWillChange(/** @type {RevertReport} */ report) {
  if (report.rows.length === 0) return h('p', {}, 'Nothing would change.');
  const total = report.counts.reduce((sum, { added, changed, removed }) => sum + added + changed + removed, 0);
  return [
    h('p', {}, 'This will change in the present. A snapshot is saved first, so that you can undo it.'),
    h('div.card.scroll', {},
      total > report.rows.length && [
        countsTable(report.counts),
        h('p.note', {}, `The first ${report.rows.length} of ${formatCount(total)} rows:`),
      ],
      changeTable(report, { old: { label: 'Now', at: '' }, new: { label: 'After', at: '' } })),
  ];
}
