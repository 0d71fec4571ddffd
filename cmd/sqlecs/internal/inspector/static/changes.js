// What changed between a snapshot and the timeline's point: counts by type, and the rows of one type.

/** @import { TypeChanges } from './answers.js' */
/** @import { Feed } from './feed.js' */
import { changeTable, countsTable, verbs } from './changetable.js';
import { h } from './dom.js';
import { watch, watchPresent } from './feed.js';
import { empty, errorMessage, pager, progress, select, snapshotOptions } from './parts.js';
import { here, linkWith, pushSettings } from './place.js';
import { currentStop, labelOf, snapshots, travel } from './timeline.js';

export function changesView() {
  if (!watchPresent('snapshots').data) return null;
  if (snapshots().length === 0) return empty('Changes are found between snapshots, and this world has none yet.');
  const { from: chosen = '', at = '' } = here().settings;
  // Unless one is chosen, the old side follows the timeline, so that each stop shows its own changes.
  const from = chosen || snapshots()[currentStop() - 1]?.name;
  const options = snapshotOptions(snapshots());
  const counts = from ? watch('diff', { from }) : undefined;
  return [
    h('div.toolbar', {},
      select('From', chosen, [['', 'the snapshot before'], ...options], (name) => pushSettings({ from: name, skip: 0 })),
      select('To', at, [...options, ['', 'now']], travel),
      counts && progress(counts)),
    counts ? comparison(counts, from, at) : empty('There is no earlier snapshot. Move the timeline, or choose From.'),
  ];
}

/** @param {Feed<TypeChanges[]>} counts @param {string} from @param {string} at */
function comparison(counts, from, at) {
  if (!counts.data || counts.problem) return errorMessage(counts.problem?.message);
  if (counts.data.length === 0) return empty('Nothing differs.');
  const type = here().settings.type ?? counts.data[0].type;
  /** @param {string} name @param {string} [only] */
  const linkTo = (name, only) => linkWith({ type: name, only, skip: 0 });
  return h('div.comparison', {},
    h('div.card.scroll', {}, countsTable(counts.data, { chosen: type, linkTo })),
    changedRows(type, counts.data.find((row) => row.type === type), from, at));
}

/** @param {string} type @param {TypeChanges | undefined} counts @param {string} from @param {string} at */
function changedRows(type, counts, from, at) {
  const { only = '', skip } = here().settings;
  const feed = watch('changes', { from, type, only, skip });
  const page = feed.problem ? undefined : feed.data;
  const total = verbs.filter((verb) => !only || verb === only).reduce((sum, verb) => sum + (counts?.[verb] ?? 0), 0);
  const versions = { old: { label: `Old: ${labelOf(from)}`, at: from }, new: { label: `New: ${labelOf(at)}`, at } };
  /** @type {[string, string][]} */
  const filters = verbs.map((verb) => [verb, verb]);
  return h('section.card.changed', {},
    h('header', {},
      h('h3', {}, type),
      select('Show', only, [['', 'all'], ...filters], (verb) => pushSettings({ type, only: verb, skip: 0 })),
      progress(feed),
      page && pager({ skip: page.skip, shown: page.rows.length, more: page.more, total },
        (to) => pushSettings({ type, skip: to }))),
    errorMessage(feed.problem?.message),
    page && (page.rows.length === 0
      ? h('p.note', {}, 'No such rows.')
      : h('div.scroll', { key: `${type} ${only} ${skip}`, tabindex: 0 }, changeTable(page, versions))));
}
