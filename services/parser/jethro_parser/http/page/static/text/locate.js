// Finds a sentence, and its words, in the text around it.
//
// The server lists a sentence without its markup or line breaks, and counts its offsets in code points. JavaScript
// counts UTF-16 units, of which an emoji has two. Every offset that leaves this module is in UTF-16 units.

const TOKEN = /[\p{L}\p{M}\p{N}]+|\S/gu;

/** A function that turns an offset into this text from code points into UTF-16 units. */
export function unitsOf(text) {
  if (!/[\u{10000}-\u{10ffff}]/u.test(text)) return Number;
  const offsets = [0];
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
  return (codePoints) => offsets[codePoints];
}

/**
 * The first stretch of `text`, from an offset on, that has the sentence's words and signs in order. Null if none has.
 * Its `range` method turns two code-point offsets in the sentence into offsets from the stretch's start.
 */
export function locate(sentence, text, from) {
  const tokens = [...sentence.matchAll(TOKEN)].map(({ 0: spelling, index }) => ({ spelling, index }));
  if (!tokens.length) return null;
  let end = from;
  for (const { spelling } of tokens) {
    const found = text.indexOf(spelling, end);
    if (found < 0) return null;
    end = found + spelling.length;
  }
  // Going back from the end sheds any false start, such as a letter in a tag before the sentence.
  let start = end;
  for (const token of tokens.toReversed()) {
    start = token.found = text.lastIndexOf(token.spelling, start - token.spelling.length);
  }

  const units = unitsOf(sentence);
  const place = (offset) => {
    const token = tokens.findLast(({ index }) => index <= offset) ?? tokens[0];
    return token.found - start + Math.max(0, Math.min(offset - token.index, token.spelling.length - 1));
  };
  return { start, end, range: (first, last) => [place(units(first)), place(units(last) - 1) + 1] };
}
