// The canvas of the plot, and the choice of a dot by pointer or by keys.

/** @import { Plot } from './answers.js' */
/** @import { Palette } from './hues.js' */
/** @import { Range } from './scale.js' */
import { redraw } from './dom.js';
import { entityLink, go } from './place.js';
import { formatNumber, fraction, ticks } from './scale.js';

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
const across = (s, v) => area.left + fraction(s.x, v) * area.width;
/** @param {Scene} s @param {number} v */
const down = (s, v) => area.top + (1 - fraction(s.y, v)) * area.height;

/** Returns the index of the chosen dot, or -1. */
export const pickedIn = (/** @type {Plot} */ plot) => (picked ? plot.ids.indexOf(picked) : -1);

export function show(/** @type {Scene | undefined} */ next) {
  if (next === scene) return;
  scene = next;
  paint();
}

function paint() {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext('2d');
  if (!pen || !scene || !canvas.width) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  paintAxes(pen, scene);
  paintDots(pen, scene);
  paintRing(pen, scene);
}

const colour = (/** @type {string} */ name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);

/**
 * Paints the grid and its labels. It also sets the area of the dots, which is what the labels leave.
 * @param {CanvasRenderingContext2D} pen @param {Scene} s
 */
function paintAxes(pen, s) {
  const { clientWidth: width, clientHeight: height } = canvas;
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  const labelWidth = (/** @type {number} */ v) => pen.measureText(formatNumber(v)).width;
  const rows = ticks(s.y, Math.ceil(height / 80));
  area.left = 22 + Math.max(24, ...rows.map(labelWidth));
  area.width = width - area.left - 16;
  area.height = height - area.top - 30;
  const widest = Math.max(50, ...ticks(s.x, 10).map(labelWidth));
  const columns = ticks(s.x, Math.max(1, Math.ceil(area.width / (2 * widest + 20))));

  pen.fillStyle = colour('line');
  for (const v of columns) pen.fillRect(Math.round(across(s, v)), area.top, 1, area.height);
  for (const v of rows) pen.fillRect(area.left, Math.round(down(s, v)), area.width, 1);
  pen.fillStyle = colour('muted');
  pen.textBaseline = 'middle';
  pen.textAlign = 'center';
  for (const v of columns) {
    const rightmost = width - labelWidth(v) / 2 - 2; // or the canvas would cut the label off
    pen.fillText(formatNumber(v), Math.min(across(s, v), rightmost), height - 16);
  }
  pen.textAlign = 'right';
  for (const v of rows) pen.fillText(formatNumber(v), area.left - 8, down(s, v));
}

/** Rings the chosen dot. @param {CanvasRenderingContext2D} pen @param {Scene} s */
function paintRing(pen, s) {
  const i = pickedIn(s.plot);
  if (i < 0) return;
  pen.globalAlpha = 1;
  pen.lineWidth = 2;
  pen.strokeStyle = colour('text');
  pen.beginPath();
  pen.arc(across(s, s.plot.x[i]), down(s, s.plot.y[i]), 7, 0, 2 * Math.PI);
  pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {Scene} s */
function paintDots(pen, s) {
  const { ids, x, y, shades } = s.plot;
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  for (let i = 0; i < ids.length; i++) {
    const name = s.palette?.colour(shades?.[i] ?? null) ?? 'hue-0';
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)?.push(i);
  }
  const radius = Math.min(4.5, Math.max(1, 160 / Math.sqrt(ids.length)));
  pen.globalAlpha = 0.85;
  // Rare colours go on top. Sizes are compared coarsely, or those that are alike would keep changing places.
  const size = (/** @type {number[]} */ members) => Math.floor(Math.log10(members.length));
  for (const [name, members] of [...groups].sort((a, b) => size(b[1]) - size(a[1]) || a[0].localeCompare(b[0]))) {
    pen.fillStyle = colour(name);
    for (const i of members) {
      const left = across(s, x[i]);
      const top = down(s, y[i]);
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
  if (!scene) return 0;
  const { ids, x, y } = scene.plot;
  let best = 0;
  let least = Infinity;
  for (let i = 0; i < ids.length; i++) {
    const dx = across(scene, x[i]) - left;
    const dy = down(scene, y[i]) - top;
    const squared = dx * dx + dy * dy;
    if (squared < least && eligible(dx, dy)) {
      best = ids[i];
      least = squared;
    }
  }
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
