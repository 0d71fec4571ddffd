// The timeline: a stop for each stored snapshot, and a last one for the present. The setting `at` names the snapshot.

/** @import { Snapshot, World } from './answers.js' */
import { openSaveDialog } from './dialogs.js';
import { h, redraw } from './dom.js';
import { loading, watchPresent } from './feed.js';
import { ago, clockTime, isAutomatic, plural, snapshotLabel } from './parts.js';
import { here, inPast, onNavigate, pushSettings, replaceSettingsThrottled } from './place.js';

/** The least time for which Play shows a snapshot, in milliseconds. It also waits until the snapshot has been drawn. */
const frameTime = 250;
/** How long the timeline must be still before it counts as resting. */
const restTime = 400;
/** Beyond this many stops, their marks would run together. */
const mostMarks = 200;

/** @type {number | undefined} Runs while Play is on. */
let playTimer;
/** @type {number | undefined} Runs from a move until the timeline is resting. */
let restTimer;

export const snapshots = () => watchPresent('snapshots').data ?? [];

/** Returns what the page calls the snapshot of that name, or for "" the present. */
export function labelOf(/** @type {string} */ at) {
  const snapshot = snapshots().find(({ name }) => name === at);
  return snapshot ? snapshotLabel(snapshot) : at || 'now';
}

/** Whether the user has stopped moving through time, so that what is costly to show is worth asking for. */
export const resting = () => playTimer === undefined && restTimer === undefined;

/** Returns the stop that the page shows, or -1 if its snapshot has been dropped. */
export function currentStop() {
  const { at } = here().settings;
  return at ? snapshots().findIndex(({ name }) => name === at) : snapshots().length;
}

/** Shows a snapshot, or for "" the present. Back undoes leaving the present, but not each move after that. */
function show(/** @type {string} */ at) {
  if (at === (here().settings.at ?? '')) return;
  clearTimeout(restTimer);
  restTimer = setTimeout(() => {
    restTimer = undefined;
    redraw();
  }, restTime);
  if (inPast()) replaceSettingsThrottled({ at });
  else pushSettings({ at });
}

/** Shows the snapshot that the user has chosen, or for "" the present, and ends Play. */
export function travel(/** @type {string} */ at) {
  stopPlaying();
  show(at);
  redraw();
}

/** Returns the name of a stop's snapshot, or "" for the last stop and beyond. */
const nameAt = (/** @type {number} */ stop) => snapshots()[Math.max(stop, 0)]?.name ?? '';

export function stepBy(/** @type {number} */ stops) {
  if (watchPresent('snapshots').data) travel(nameAt(currentStop() + stops));
}

function stopPlaying() {
  clearTimeout(playTimer);
  playTimer = undefined;
}

/** Plays from here to the present. In the present it starts from the oldest snapshot. */
export function togglePlay() {
  if (playTimer !== undefined) {
    stopPlaying();
  } else if (snapshots().length > 0) {
    if (!inPast()) show(nameAt(0));
    playTimer = setTimeout(playNext, frameTime);
  }
  redraw();
}

function playNext() {
  if (loading()) {
    playTimer = setTimeout(playNext, frameTime / 10);
    return;
  }
  const next = currentStop() + 1;
  playTimer = next < snapshots().length ? setTimeout(playNext, frameTime) : undefined;
  show(nameAt(next));
}

onNavigate(stopPlaying);
setInterval(() => inPast() && redraw(), 30_000); // the snapshot's age goes up, even if nothing else changes

export function timeline(/** @type {World} */ world) {
  const list = snapshots();
  const save = world.write && !inPast() && h('button.save', { onclick: openSaveDialog }, 'Save snapshot');
  const bar = { 'aria-label': 'Timeline' };
  if (list.length === 0 && !inPast()) {
    const none = watchPresent('snapshots').data && 'No snapshots yet, so there is no past to show.';
    return h('section.timeline', bar, h('span.moment.note', {}, none), save);
  }
  const stop = currentStop();
  const playing = playTimer !== undefined;
  /** @param {string} label @param {string} icon @param {() => void} onclick @param {boolean} [disabled] */
  const button = (label, icon, onclick, disabled = false) =>
    h('button.icon', { 'aria-label': label, title: label, 'aria-disabled': disabled, onclick },
      h('svg', { viewBox: '0 0 16 16', 'aria-hidden': true }, h('path', { d: icon })));
  return h('section.timeline', bar,
    h('div.transport', {},
      button('Earlier', icons.earlier, () => stepBy(-1), stop === 0),
      button(playing ? 'Stop' : 'Play', playing ? icons.stop : icons.play, togglePlay),
      button('Later', icons.later, () => stepBy(1), !inPast())),
    slider(list, stop),
    moment(list[stop]),
    save || h('button.now', { hidden: !inPast(), onclick: () => travel('') }, 'Back to now'));
}

const icons = {
  earlier: 'M3 3h2v10H3zM13 3v10L6 8z',
  later: 'M11 3h2v10h-2zM3 3v10l7-5z',
  play: 'M4 2v12l10-6z',
  stop: 'M4 3h3v10H4zM9 3h3v10H9z',
};

/** @param {Snapshot[]} list @param {number} stop */
function slider(list, stop) {
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) => travel(nameAt(target.valueAsNumber));
  const marks = list.length > mostMarks ? '' : list.map((_, i) => `M${i} 0v1`).join('');
  return h('div.slider', {},
    h('svg.marks', { viewBox: `0 0 ${Math.max(list.length, 1)} 1`, preserveAspectRatio: 'none', 'aria-hidden': true },
      h('path', { d: marks })),
    h('input', {
      id: 'time', type: 'range', min: 0, max: list.length, value: Math.max(stop, 0), oninput,
      'aria-label': 'Point in time', 'aria-valuetext': here().settings.at || 'now',
    }));
}

/** Says what the page shows. */
function moment(/** @type {Snapshot | undefined} */ snapshot) {
  const { at } = here().settings;
  if (!at) return h('div.moment', {}, h('strong', {}, 'Now'), h('span.note', {}, extentOfHistory()));
  if (!snapshot) return h('div.moment', {}, h('strong', {}, 'Past: ', h('bdi', {}, at)));
  return h('div.moment', { title: `${at}\n${snapshot.time}` },
    h('strong', {}, 'Past: ', h('bdi', {}, snapshotLabel(snapshot))),
    h('span.note', {}, ago(snapshot.time), ' · ', isAutomatic(snapshot) ? 'automatic' : clockTime(snapshot.time)));
}

/** Says how far back the timeline goes. */
function extentOfHistory() {
  const list = snapshots();
  return `${plural(list.length, 'snapshot')} since ${clockTime(list[0].time)}`;
}
