// Keeps the panes level. A translation is longer or shorter than its source, so the two would drift apart in a long text.

import { byId } from "../shared/dom.js";
import { sentences, spanOf } from "./panes.js";

const scrollers = { source: byId("source-scroller"), target: byId("target-scroller") };
const OTHER = { source: "target", target: "source" };

/** The side that the user scrolled last, and where the other was put to follow it. */
let leader = "source";
let followerTop = 0;

export function followScrolling() {
  for (const [side, scroller] of Object.entries(scrollers)) {
    scroller.addEventListener("scroll", () => {
      const isFollowing = side !== leader && scroller.scrollTop === followerTop;
      if (!isFollowing && sentences.length) level(side);
    });
  }
}

/** Scroll the other pane to the same sentences as this side, which by default is the one that was scrolled last. */
export function level(side = leader) {
  leader = side;
  const [leading, following] = [scrollers[side], scrollers[OTHER[side]]];
  // The line at which the panes agree moves down as they scroll, so that both show their starts and their ends.
  const share = leading.scrollTop / (leading.scrollHeight - leading.clientHeight) || 0;
  if (share && sentences.length) {
    const y = counterpartOf(leading.scrollTop + share * leading.clientHeight, side);
    following.scrollTop = y - share * following.clientHeight;
  } else {
    following.scrollTop = 0;
  }
  followerTop = following.scrollTop;
}

/** The height in the other side's text that matches a height in this side's. */
function counterpartOf(y, side) {
  let [before, after] = [-1, sentences.length];
  while (after - before > 1) {
    const middle = (before + after) >> 1;
    if (topOf(middle, side) < y) before = middle;
    else after = middle;
  }
  const [top, bottom] = [topOf(before, side), topOf(after, side)];
  const [otherTop, otherBottom] = [topOf(before, OTHER[side]), topOf(after, OTHER[side])];
  return otherTop + ((y - top) / (bottom - top)) * (otherBottom - otherTop);
}

/** Where a sentence starts in its side's text. Before the first lies the text's top, and after the last its bottom. */
function topOf(index, side) {
  const scroller = scrollers[side];
  if (!sentences[index]) return index < 0 ? 0 : scroller.scrollHeight;
  const { top } = spanOf(sentences[index], side).getBoundingClientRect();
  return top - scroller.getBoundingClientRect().top + scroller.scrollTop;
}
