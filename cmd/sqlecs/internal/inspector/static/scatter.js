// The canvas of the plot, and the choice of a dot by pointer or by keys.

/** @import { Plot } from './answers.js' */
/** @import { Palette } from './hues.js' */
/** @import { Range } from './scale.js' */
import { redraw } from './dom.js';
import { entityLink, go } from './place.js';
import { figure, share, ticks } from './scale.js';

/** @typedef {{plot: Plot, x: Range, y: Range, palette?: Palette}} Scene */

export const canvas = document.createElement('canvas');
Object.assign(canvas, { tabIndex: 0, role: 'application' });
canvas.ariaLabel = 'Scatter plot. The arrow keys choose an entity, and Enter opens it.';

/** @type {Scene | undefined} */
let scene;
/** The entity under the pointer, or reached by keys. */
let picked = 0;
/** Where the dots go, in CSS pixels. */
const area = { left: 0, top: 12, width: 0, height: 0 };

/** @param {Scene} s @param {number} v */
const across = (s, v) => area.left + share(s.x, v) * area.width;
/** @param {Scene} s @param {number} v */
const down = (s, v) => area.top + (1 - share(s.y, v)) * area.height;

/** Returns the index of the chosen dot, or -1. */
export const pickedIn = (/** @type {Plot} */ plot) => (picked ? plot.ids.indexOf(picked) : -1);

export function show(/** @type {Scene | undefined} */ next) {
  if (next === scene) return;
  scene = next;
  paint();
}

function paint() {
  const [width, height, s] = [canvas.clientWidth, canvas.clientHeight, scene];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext('2d');
  if (!pen || !s || !width) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);

  pen.font = `11px ${style.fontFamily}`;
  const rows = ticks(s.y, Math.ceil(height / 80));
  area.left = 22 + Math.max(24, ...rows.map((v) => pen.measureText(figure(v)).width));
  [area.width, area.height] = [width - area.left - 16, height - area.top - 30];
  const labelWidth = Math.max(...ticks(s.x, 10).map((v) => pen.measureText(figure(v)).width), 50);
  const columns = ticks(s.x, Math.ceil(width / (2 * labelWidth + 20)));
  pen.fillStyle = colour('line');
  for (const v of columns) pen.fillRect(Math.round(across(s, v)), area.top, 1, area.height);
  for (const v of rows) pen.fillRect(area.left, Math.round(down(s, v)), area.width, 1);
  pen.fillStyle = colour('muted');
  [pen.textAlign, pen.textBaseline] = ['center', 'middle'];
  for (const v of columns) pen.fillText(figure(v), across(s, v), height - 16);
  pen.textAlign = 'right';
  for (const v of rows) pen.fillText(figure(v), area.left - 8, down(s, v));

  paintDots(pen, s, colour);
  const i = pickedIn(s.plot);
  if (i < 0) return;
  [pen.globalAlpha, pen.lineWidth, pen.strokeStyle] = [1, 2, colour('text')];
  pen.beginPath();
  pen.arc(across(s, s.plot.x[i]), down(s, s.plot.y[i]), 7, 0, 2 * Math.PI);
  pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {Scene} s @param {(name: string) => string} colour */
function paintDots(pen, s, colour) {
  const { ids, x, y, shades } = s.plot;
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  for (let i = 0; i < ids.length; i++) {
    const name = s.palette?.colour(shades?.[i] ?? null) ?? 'hue-0';
    groups.get(name)?.push(i) ?? groups.set(name, [i]);
  }
  const radius = Math.min(4.5, Math.max(1, 160 / Math.sqrt(ids.length)));
  pen.globalAlpha = 0.85;
  // Rare colours go on top. Sizes are compared coarsely, or those that are alike would keep changing places.
  const size = (/** @type {number[]} */ members) => Math.floor(Math.log10(members.length));
  for (const [name, members] of [...groups].sort((a, b) => size(b[1]) - size(a[1]) || a[0].localeCompare(b[0]))) {
    pen.fillStyle = colour(name);
    for (const i of members) {
      const [left, top] = [across(s, x[i]), down(s, y[i])];
      if (radius < 1.5) {
        pen.fillRect(left - radius, top - radius, 2 * radius, 2 * radius); // far quicker, and no different at this size
      } else {
        pen.beginPath();
        pen.arc(left, top, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }
}

/**
 * Returns the entity whose dot is nearest to a point, or 0.
 * @param {number} left @param {number} top @param {(dx: number, dy: number) => boolean} eligible
 */
function nearest(left, top, eligible) {
  const s = scene;
  let [best, least] = [0, Infinity];
  s?.plot.ids.forEach((id, i) => {
    const [dx, dy] = [across(s, s.plot.x[i]) - left, down(s, s.plot.y[i]) - top];
    if (dx * dx + dy * dy < least && eligible(dx, dy)) [best, least] = [id, dx * dx + dy * dy];
  });
  return best;
}

function pick(/** @type {number} */ id) {
  if (id === picked) return;
  picked = id;
  canvas.classList.toggle('picking', id !== 0);
  paint();
  redraw();
}

const under = (/** @type {MouseEvent} */ event) =>
  nearest(event.offsetX, event.offsetY, (dx, dy) => Math.hypot(dx, dy) < 12);
const open = (/** @type {number} */ id) => id && go(entityLink(id));

/** @type {Record<string, ((dx: number, dy: number) => boolean) | undefined>} */
const directions = {
  ArrowLeft: (dx, dy) => dx < 0 && -dx >= Math.abs(dy),
  ArrowRight: (dx, dy) => dx > 0 && dx >= Math.abs(dy),
  ArrowUp: (dx, dy) => dy < 0 && -dy >= Math.abs(dx),
  ArrowDown: (dx, dy) => dy > 0 && dy >= Math.abs(dx),
};

canvas.addEventListener('pointermove', (event) => pick(under(event)));
canvas.addEventListener('pointerleave', () => pick(0));
canvas.addEventListener('click', (event) => open(picked || under(event))); // the ringed dot may have moved on
canvas.addEventListener('keydown', (event) => {
  const towards = directions[event.key];
  if (event.key === 'Enter') open(picked);
  if (event.key === 'Escape') pick(0);
  if (!towards || !scene || event.altKey || event.metaKey) return;
  event.preventDefault();
  const i = pickedIn(scene.plot);
  if (i < 0) pick(nearest(area.left + area.width / 2, area.top + area.height / 2, () => true));
  else pick(nearest(across(scene, scene.plot.x[i]), down(scene, scene.plot.y[i]), towards) || picked);
});

new ResizeObserver(paint).observe(canvas);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', paint);
