/** @typedef {{word: string, detail: string}} Offer */

const lastWord = /[\p{L}\p{M}\p{N}_]*$/u;
const fieldOwner = /(\p{L}[\p{L}\p{M}\p{N}_]*)\s*(\([^()]*\))?\s*\.\s*$/u;
const closedString = /"(?:[^"\\]|\\.)*"/g;

/** @param {string} detail @param {string[]} words */
const keywords = (detail, ...words) => words.map((word) => ({ word, detail }));

/**
 * Returns the word that ends some query text, and what it may become.
 * @param {string} text up to the caret
 * @param {import('./answers.js').Definition[]} types
 * @returns {{prefix: string, offers: Offer[]}}
 */
export function complete(text, types) {
  const term = text.replace(closedString, '""').slice(-1000);
  const prefix = lastWord.exec(term)?.[0] ?? '';
  const inString = term.replaceAll('""', '').includes('"');
  const offers = inString ? [] : candidates(term.slice(0, term.length - prefix.length), types);
  const place = (/** @type {Offer} */ { word }) => word.toLowerCase().indexOf(prefix.toLowerCase());
  return { prefix, offers: [...offers.filter((o) => place(o) === 0), ...offers.filter((o) => place(o) > 0)] };
}

/** @param {string} before the word @param {import('./answers.js').Definition[]} types @returns {Offer[]} */
function candidates(before, types) {
  if (/[@#.]$|\([^)]*$/.test(before) && !fieldOwner.test(before)) return [];
  const owner = fieldOwner.exec(before)?.[1].toLowerCase();
  if (owner) {
    const fields = types.find((type) => type.name.toLowerCase() === owner)?.fields ?? [];
    return fields.map((field) => ({ word: field.name, detail: field.type }));
  }
  if (/[=<>]\s*$/.test(before)) return keywords('value', 'true', 'false', 'null');
  const subjects = types.filter((t) => t.kind !== 'resource').map((t) => ({ word: t.name, detail: t.kind }));
  if (/(^|[,|])\s*$/.test(before)) return [...subjects, ...keywords('keyword', 'added', 'changed', 'Entity')];
  if (/([!?]\s*|\b(added|changed)\s+)$/i.test(before)) return subjects;
  return keywords('keyword', 'down', 'up', 'once');
}
