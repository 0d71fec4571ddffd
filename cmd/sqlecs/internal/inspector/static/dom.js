// The whole page is described anew whenever anything changes, and only the differences reach the document.
// So focus, a selection and half-typed text all survive a world that changes many times a second.

/**
 * An attribute, or under a name such as onclick a handler. The key tells an element from its siblings.
 * @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes
 * @typedef {{tag: string, attributes: Attributes, children: Child[]}} Sketch
 * @typedef {Sketch | Element | string} Child An Element is one that its owner looks after.
 * @typedef {Child | false | null | undefined | Contents} Content
 * @typedef {{flatMap(f: (content: Content) => Child[]): Child[]}} Contents An array, which JSDoc cannot nest.
 */

/**
 * Describes an element. Strings become text, never markup.
 * @param {string} tag with its classes, as in "div.card"
 * @param {Attributes} [attributes]
 * @param {Content[]} content
 * @returns {Sketch}
 */
export const h = (tag, attributes = {}, ...content) => ({ tag, attributes, children: flatten(content) });

/** @returns {Child[]} */
const flatten = (/** @type {Content} */ content) =>
  !content ? [] : typeof content === 'object' && 'flatMap' in content ? content.flatMap(flatten) : [content];

/** @type {WeakMap<Node, {key: string, attributes: Attributes}>} */
const drawn = new WeakMap();

/**
 * Makes an element's children match some content.
 * @param {Element} parent
 * @param {Content} content
 */
export function patch(parent, content) {
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.key, node]));
  /** @type {Map<string, number>} */
  const seen = new Map();
  const nodes = flatten(content).map((child) => {
    if (child instanceof Element) {
      drawn.set(child, { key: child.tagName, attributes: {} });
      return child;
    }
    const name = typeof child === 'string' ? '' : `${child.tag} ${child.attributes.key}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    const key = `${seen.get(name)} ${name}`;
    return typeof child === 'string' ? text(old.get(key), key, child) : element(old.get(key), key, child);
  });
  // Removing first means that what stays need not move, which would take its focus away.
  const wanted = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!wanted.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {ChildNode | undefined} node @param {string} key @param {string} data */
function text(node = document.createTextNode(''), key, data) {
  if (node.nodeValue !== data) node.nodeValue = data;
  drawn.set(node, { key, attributes: {} });
  return node;
}

/** @param {ChildNode | undefined} node @param {string} key @param {Sketch} sketch */
function element(node, key, { tag, attributes, children }) {
  const el = node instanceof Element ? node : create(tag);
  patch(el, children);
  const before = drawn.get(el)?.attributes ?? {};
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name];
    if (name === 'key' || value === before[name]) continue;
    if (name.startsWith('on') || name === 'value') Reflect.set(el, name, value ?? null);
    else if (value === undefined || (value === false && !name.startsWith('aria-'))) el.removeAttribute(name);
    else el.setAttribute(name, String(value));
  }
  drawn.set(el, { key, attributes });
  return el;
}

const svgTags = ['svg', 'path'];

function create(/** @type {string} */ tag) {
  const [name, ...classes] = tag.split('.');
  const el = svgTags.includes(name)
    ? document.createElementNS('http://www.w3.org/2000/svg', name)
    : document.createElement(name);
  if (classes.length > 0) el.classList.add(...classes);
  return el;
}

/** Returns the keys that lead to an element. They find its like again after the page has shown something else. */
export function pathOf(/** @type {Element} */ el) {
  const path = [];
  for (let at = /** @type {Element | null} */ (el); at && drawn.has(at); at = at.parentElement) {
    path.unshift(drawn.get(at)?.key ?? '');
  }
  return path;
}

/** Returns the element that a result of pathOf leads to, if there is one. */
export function elementAt(/** @type {string[]} */ path) {
  /** @type {Element | null | undefined} */
  let el = document.getElementById('app');
  for (const key of path) el = [...(el?.children ?? [])].find((child) => drawn.get(child)?.key === key);
  return el instanceof HTMLElement ? el : undefined;
}

let drawPage = () => {};

/** Draws the page now, and at each redraw. */
export function start(/** @type {() => void} */ draw) {
  drawPage = draw;
  draw();
}

export const redraw = () => drawPage();

export const focus = (/** @type {string} */ id) => document.getElementById(id)?.focus();
