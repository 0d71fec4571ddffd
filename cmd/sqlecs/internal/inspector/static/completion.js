// What may come next in the text of a query. This follows the grammar only far enough to make good offers.

/** @import { Definition } from './answers.js' */

/**
 * @typedef {{word: string, detail: string}} Offer
 * @typedef {object} Completion
 * @property {number} start of the text that an offer replaces: the whole word that the caret is in
 * @property {number} end
 * @property {string} prefix the part of that word before the caret
 * @property {Offer[]} offers
 */

const letter = String.raw`[\p{L}\p{M}\p{N}_]`;
const pattern = (/** @type {string} */ source) => new RegExp(source, 'iu');
const wordBefore = pattern(`${letter}*$`);
const wordAfter = pattern(`^${letter}*`);
const wholeWord = pattern(`^${letter}+$`);
const closedString = /"(?:[^"\\]|\\.)*"/g;

/** How much of the text before the caret is looked at. */
const reach = 2000;

/**
 * Returns what the word at the caret may become.
 * @param {string} text @param {number} caret @param {Definition[]} types
 * @param {(prefix: string) => string[]} namesLike gives entities' names
 * @returns {Completion}
 */
export function complete(text, caret, types, namesLike) {
  // Strings become underscores, so that nothing in them is taken for syntax. A quote that is left opens the caret's.
  const before = text.slice(0, caret).replace(closedString, (s) => '_'.repeat(s.length)).slice(-reach);
  const after = text.slice(caret);
  const quote = before.indexOf('"');
  const inString = quote >= 0;
  const length = inString ? before.length - quote : (wordBefore.exec(before)?.[0].length ?? 0);
  const rest = (inString ? /^(?:[^"\\]|\\.)*"/ : wordAfter).exec(after)?.[0] ?? '';
  const prefix = text.slice(caret - length + Number(inString), caret);
  const context = before.slice(0, before.length - length);

  /** @type {Offer[]} */
  let offers = [];
  if (/@\s*$/.test(context)) {
    offers = matching(namesLike(prefix).map((word) => ({ word, detail: 'entity' })), prefix).map(quoteIfNeeded);
  } else if (!inString) {
    offers = matching(candidates(context, prefix + rest, types), prefix);
  }
  return { start: caret - length, end: caret + rest.length, prefix, offers };
}

/** @returns {Offer} */
const quoteIfNeeded = (/** @type {Offer} */ { word, detail }) =>
  ({ word: wholeWord.test(word) ? word : JSON.stringify(word), detail });

/** Returns the offers that begin with a prefix and then, unless it is a number, those that contain it. */
function matching(/** @type {Offer[]} */ offers, /** @type {string} */ prefix) {
  const place = (/** @type {Offer} */ { word }) => word.toLowerCase().indexOf(prefix.toLowerCase());
  const containing = /^\d/.test(prefix) ? [] : offers.filter((offer) => place(offer) > 0);
  return [...offers.filter((offer) => place(offer) === 0), ...containing];
}

/**
 * Returns the term that some text ends in, and the bracket in it that is still open, if there is one.
 * A round bracket at the start of a term opens a group; anywhere else it holds targets or numbers.
 * @param {string} text
 */
function lastTerm(text) {
  let start = 0;
  let bracket = '';
  for (let i = 0; i < text.length; i++) {
    const c = text[i];
    if (bracket) {
      if (c === ')' || c === ']') bracket = '';
    } else if (c === ',' || c === '|' || (c === '(' && /^[\s!]*$/.test(text.slice(start, i)))) {
      start = i + 1;
    } else if (c === '(' || c === '[') {
      bracket = c;
    }
  }
  return { term: text.slice(start).trimStart(), bracket };
}

/** Returns an offer for each word, from a table of words and what they mean. */
const offersOf = (/** @type {Record<string, string>} */ meanings) =>
  Object.entries(meanings).map(([word, detail]) => ({ word, detail }));

const operators = offersOf({
  '=': 'equal', '!=': 'not equal', '<': 'less', '<=': 'at most', '>': 'greater', '>=': 'at least',
});
const depthOrders = offersOf({ down: 'roots first', up: 'leaves first' });
const openings = offersOf({
  added: 'since the mark', changed: 'since the mark', Entity: 'any entity', '!': 'without', '?': 'optional',
  '(': 'a group that can hold', '!(': 'a group that cannot', '0 != 1': 'compare two targets',
});

/** Splits a term into its type's name, the + or * of a path, and whatever follows its brackets. */
const termParts = pattern([
  String.raw`^[!?]?\s*(?:(?:added|changed)\s+(?=\p{L}))?`, // a sign or an event
  String.raw`(${letter}+)\s*([+*]?)\s*`,
  String.raw`(?:\([^)]*\)\s*)?(?:\[[^\]]*\]\s*)?`, // targets, and the fields of a distance
  String.raw`([^]*)$`,
].join(''));

/**
 * @param {string} context the text before the word @param {string} word @param {Definition[]} types
 * @returns {Offer[]}
 */
function candidates(context, word, types) {
  const { term, bracket } = lastTerm(context);
  const [, name = '', path, rest] = termParts.exec(term) ?? [];
  const type = types.find((t) => t.name.toLowerCase() === name.toLowerCase());
  if (bracket === '[') return fieldsOf(type?.fields.filter((field) => field.numeric));
  if (bracket || term.endsWith('#')) return [];
  if (term === '') return [...subjects(types, word), ...openings];
  if (/^[!?]\s*$/.test(term) || (!type && /^(added|changed)\s+$/i.test(term))) return subjects(types, word);
  if (/^\d+\s+$/.test(term)) return operators;
  if (/^\d+\s*[!=<>]+\s*$/.test(term)) return otherEnds(context, name);
  if (!type) return [];
  if (rest.startsWith('.')) return afterDot(type, rest);
  if (/^[!?]/.test(term) && type.kind === 'relation') return [];
  return type.kind === 'component' ? afterComponent(type, rest) : afterRelation(type, path !== '', rest, types);
}

const fieldsOf = (/** @type {Definition['fields']} */ fields = []) =>
  fields.map((field) => ({ word: field.name, detail: field.type }));

/** Offers the types that a term can be about. Once a relation's name is complete, its paths are offered too. */
function subjects(/** @type {Definition[]} */ types, /** @type {string} */ word) {
  return types.filter((type) => type.kind !== 'resource').flatMap(({ name, kind }) => {
    const paths = { [`${name}+`]: 'one or more edges', [`${name}*`]: 'zero or more edges' };
    return [{ word: name, detail: kind }, ...(kind === 'relation' && name === word ? offersOf(paths) : [])];
  });
}

/** Offers what a target can be compared with: the query's other targets, or one entity. */
function otherEnds(/** @type {string} */ context, /** @type {string} */ target) {
  const brackets = context.match(/[\p{L}\p{N}+*]\([^()]*\)/gu) ?? [];
  const named = brackets.flatMap((ends) => ends.match(/(?<=[(,]\s*)\d+/g) ?? []);
  const others = [...new Set(['0', '1', ...named])].filter((other) => other !== target);
  return [...others.map((word) => ({ word, detail: 'target' })), ...offersOf({ '@': 'by name', '#': 'by id' })];
}

/** @param {Definition} type @param {string} rest of the term, from its dot on */
function afterDot(type, rest) {
  const [, name, operator, operand] = pattern(String.raw`^\.\s*(${letter}*)\s*([!=<>]*)\s*([^]*)$`).exec(rest) ?? [];
  if (!name) return fieldsOf(type.fields);
  if (operand) return type.kind === 'relation' && operator && /\s$/.test(operand) ? traversals(type, false) : [];
  if (!operator) return [...offersOf({ asc: 'sort, least first', desc: 'sort, greatest first' }), ...operators];
  const field = type.fields.find((f) => f.name.toLowerCase() === name.toLowerCase());
  return [
    ...(field?.type === 'bool' ? offersOf({ true: 'value', false: 'value' }) : []),
    ...(field?.type === 'entity' ? offersOf({ Entity: 'a target, as in Entity(1)', '@': 'by name' }) : []),
    ...(field?.null ? offersOf({ null: 'no value' }) : []),
  ];
}

/** Offers the words of a distance: position(0) within 5 of 1 wrap (100, 100). */
function afterComponent(/** @type {Definition} */ type, /** @type {string} */ rest) {
  if (rest === '' && type.fields.some((field) => field.numeric)) return offersOf({ within: 'as in within 5 of 1' });
  if (/^within\s+\S+\s+$/i.test(rest)) return offersOf({ of: 'a target, an entity or (x, y)' });
  if (/^within\s+\S+\s+of\b\s*(\([^)]*\)\s*|[^\s(]+\s+)$/i.test(rest)) return offersOf({ wrap: 'as in wrap (100, 100)' });
  return [];
}

/** @param {Definition} type @param {boolean} isPath @param {string} rest @param {Definition[]} types */
function afterRelation(type, isPath, rest, types) {
  if (rest === '') return traversals(type, isPath);
  if (/^nearest\s+$/i.test(rest)) return subjects(types.filter((t) => t.kind === 'component'), '');
  return /^nearest\s+\S+\s+$/i.test(rest) ? depthOrders : [];
}

/** @param {Definition} relation @param {boolean} isPath */
function traversals({ rules }, isPath) {
  if (isPath) return rules.includes('tree') ? offersOf({ nearest: 'ancestor with a component' }) : [];
  if (rules.includes('symmetric')) return offersOf({ once: 'each edge one way only' });
  return rules.includes('tree') ? depthOrders : [];
}
