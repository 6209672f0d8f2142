// Draws a translation: each sentence as a span in both panes, and the light on aligned words.

import { byId, element } from "../shared/dom.js";
import { reword } from "../shared/wording.js";
import { Sentence } from "./translation.js";

const mirror = byId("mirror");
const target = byId("target");

/** The sentences shown, in order. There are none while the translation is stale. */
export const sentences = [];
const spans = new WeakMap();
const owners = new WeakMap();
let lit = null;

/** `side` is "source" or "target". */
export const spanOf = (sentence, side) => spans.get(sentence)[side];

export const sentenceOf = (node) => (isStale() ? undefined : owners.get(node));

export const isStale = () => target.classList.contains("stale");

/** Show a new source. The old translation is dimmed, and cannot be reached, until `clear` removes it. */
export function begin(source) {
  light(null);
  sentences.length = 0;
  mirror.replaceChildren(source);
  target.classList.add("stale");
  target.inert = true;
}

export function clear() {
  begin(mirror.textContent);
  target.replaceChildren();
  target.classList.remove("stale");
  target.inert = false;
}

/** Add the next parts of the translation of `source`. */
export function append(parts, source) {
  let end = sentences.at(-1)?.end ?? 0;
  mirror.lastChild.remove(); // the source that had no translation yet
  for (const part of parts) {
    if (part instanceof Sentence) {
      mirror.append(source.slice(end, part.start), addSpans(part).source);
      end = part.end;
    }
    target.append(part instanceof Sentence ? spanOf(part, "target") : part);
  }
  mirror.append(source.slice(end));
}

/** Show a sentence's present text. */
export function redraw(sentence) {
  const span = spanOf(sentence, "target");
  span.textContent = sentence.text;
  span.classList.toggle("chosen", sentence.chosen !== null);
}

/** Light a sentence in both panes, and more brightly the words of some of its links. Null lights nothing. */
export function light(sentence, links = []) {
  for (const side of ["source", "target"]) {
    if (lit) spanOf(lit, side).classList.remove("lit");
    if (sentence) spanOf(sentence, side).classList.add("lit");
  }
  lit = sentence;
  const ranges = links.flatMap((link) => [rangeOf(sentence, link, "source"), rangeOf(sentence, link, "target")]);
  CSS.highlights?.set("aligned", new Highlight(...ranges));
}

/** One word of a link, as a DOM range. */
export function rangeOf(sentence, link, side) {
  const [text, range] = [spanOf(sentence, side).firstChild, new Range()];
  range.setStart(text, link[side][0]);
  range.setEnd(text, link[side][1]);
  return range;
}

function addSpans(sentence) {
  const classes = sentence.warnings.length ? "sentence warned" : "sentence";
  const button = { role: "button", tabindex: sentences.length ? -1 : 0, "aria-haspopup": "dialog" };
  const both = {
    source: element("span", { class: classes }, sentence.source),
    target: element("span", { class: classes, ...button }),
  };
  if (sentence.warnings.length) {
    both.target.title = sentence.warnings.map(({ message }) => reword(message)).join("\n");
    both.target.dir = "auto"; // it is still in the source's language
  } else if (!sentences.length) {
    both.target.setAttribute("aria-describedby", "keys");
  }
  spans.set(sentence, both);
  owners.set(both.source, sentence).set(both.target, sentence);
  sentences.push(sentence);
  redraw(sentence);
  return both;
}
