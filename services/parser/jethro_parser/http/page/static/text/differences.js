// Shows how an alternative differs from the present translation, so that nobody has to compare two long sentences.

import { element } from "../shared/dom.js";

/** In a sentence of more segments than this, which are words, spaces and signs, shared stretches are shortened. */
const MOST_SHOWN_WHOLE = 30;
const CONTEXT_SEGMENTS = 6;

/** Nodes for `text`. What `present` lacks is bold, and what is dropped with nothing in its place is struck out. */
export function showDifferences(text, present, language) {
  const segmenter = new Intl.Segmenter(language, { granularity: "word" });
  const [ours, theirs] = [text, present].map((each) => Array.from(segmenter.segment(each), ({ segment }) => segment));
  return compare(ours, theirs).flatMap(({ shared, added, dropped }, index, all) => {
    const change = added ? element("b", {}, added) : dropped && element("del", {}, dropped);
    const head = index || all.length === 1 ? shared.slice(0, CONTEXT_SEGMENTS) : [];
    const tail = change || all.length === 1 ? shared.slice(-CONTEXT_SEGMENTS) : [];
    const isCut = ours.length > MOST_SHOWN_WHOLE && shared.length > head.length + tail.length + CONTEXT_SEGMENTS;
    return [isCut ? `${head.join("").trimEnd()} … ${tail.join("").trimStart()}` : shared.join(""), change];
  });
}

/** Cut two lists into stretches: the segments that both have, and then the text that only one has. */
function compare(ours, theirs) {
  const common = commonLengths(ours, theirs);
  const stretches = [{ shared: [], added: "", dropped: "" }];
  for (let [i, j] = [0, 0]; i < ours.length || j < theirs.length; ) {
    const last = stretches.at(-1);
    if (ours[i] !== theirs[j]) {
      if (j === theirs.length || (i < ours.length && common[i + 1][j] >= common[i][j + 1])) last.added += ours[i++];
      else last.dropped += theirs[j++];
    } else if (last.added && ours[i] === " " && ours[i + 1] !== theirs[j + 1]) {
      // A space alone does not end a change, since several words may give way to one.
      last.added += ours[i++];
      last.dropped += theirs[j++];
    } else if (last.added || last.dropped) {
      stretches.push({ shared: [], added: "", dropped: "" });
    } else {
      last.shared.push(ours[i++]);
      j++;
    }
  }
  return stretches;
}

/** The length of the longest common subsequence of the two lists, from each pair of places on. */
function commonLengths(ours, theirs) {
  const common = Array.from({ length: ours.length + 1 }, () => new Uint16Array(theirs.length + 1));
  for (let i = ours.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      common[i][j] = ours[i] === theirs[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  return common;
}
