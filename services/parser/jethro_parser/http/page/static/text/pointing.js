// Follows the pointer, the caret and the arrow keys, and lights the word that they are on.

import { announce, byId } from "../shared/dom.js";
import { light, rangeOf, sentenceOf, sentences, spanOf } from "./panes.js";

const source = byId("source");
const target = byId("target");

/** The links of the word that the arrow keys have reached in the focused sentence. */
let reached = [];

/** `inspector` is opened on a sentence that is clicked, and the light stays on that while it is open. */
export function followPointing(inspector) {
  const show = (sentence, links) => inspector.isOpen || light(sentence ?? null, links);

  for (const [pane, side] of [
    [source, "source"],
    [target, "target"],
  ]) {
    pane.addEventListener("pointermove", (event) => show(...under(event, side)));
    pane.addEventListener("pointerleave", () => show(null));
    pane.addEventListener("focusout", () => show(null));
  }
  source.addEventListener("keyup", ({ key }) => /^(Arrow|Home|End)/.test(key) && show(...atCaret()));
  source.addEventListener("click", () => show(...atCaret()));

  target.addEventListener("click", (event) => {
    const sentence = sentenceOf(event.target);
    if (sentence && getSelection().isCollapsed) inspector.open(sentence, linksUnder(event, sentence, "target"));
  });
  target.addEventListener("focusin", (event) => {
    target.querySelector("[tabindex='0']").tabIndex = -1; // the translation is one stop for the Tab key
    event.target.tabIndex = 0;
    reached = [];
    if (event.target.matches(":focus-visible")) show(sentenceOf(event.target));
  });
  target.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const action = actionsOn(sentenceOf(event.target), inspector)[event.key];
    if (action) event.preventDefault();
    action?.();
  });
}

function actionsOn(sentence, inspector) {
  const index = sentences.indexOf(sentence);
  const rightwards = target.dir === "rtl" ? -1 : 1;
  return {
    ArrowUp: () => focus(sentences[index - 1]),
    ArrowDown: () => focus(sentences[index + 1]),
    Home: () => focus(sentences[0]),
    End: () => focus(sentences.at(-1)),
    ArrowLeft: () => stepWord(index, -rightwards),
    ArrowRight: () => stepWord(index, rightwards),
    Enter: () => inspector.open(sentence, reached),
    " ": () => inspector.open(sentence, reached),
  };
}

const focus = (sentence) => sentence && spanOf(sentence, "target").focus();

/** Go to the next or the previous aligned word, or past the last one to the neighbouring sentence. */
function stepWord(index, step) {
  const sentence = sentences[index];
  const starts = sentence.links.map((link) => link.target[0]).sort((one, other) => step * (one - other));
  const start = starts.find((each) => !reached.length || step * (each - reached[0].target[0]) > 0);
  if (start === undefined) return focus(sentences[index + step]);
  reached = sentence.links.filter((link) => link.target[0] === start);
  light(sentence, reached);
  const origins = reached.map((link) => sentence.source.slice(...link.source));
  announce(`${sentence.text.slice(...reached[0].target)}, from ${origins.join(" ")}`);
}

/** The sentence under the pointer, and the links of its word there. The source's spans lie behind the textarea. */
function under(event, side) {
  const sentence = document.elementsFromPoint(event.clientX, event.clientY).map(sentenceOf).find(Boolean);
  return sentence ? [sentence, linksUnder(event, sentence, side)] : [];
}

function linksUnder({ clientX: x, clientY: y }, sentence, side) {
  const halfLine = parseFloat(getComputedStyle(target).lineHeight) / 2;
  const isUnder = ({ left, right, top, bottom }) => left <= x && x < right && Math.abs(y - (top + bottom) / 2) < halfLine;
  return sentence.links.filter((link) => [...rangeOf(sentence, link, side).getClientRects()].some(isUnder));
}

function atCaret() {
  const caret = source.selectionStart;
  const sentence = sentences.find(({ start, end }) => start <= caret && caret <= end);
  return sentence ? [sentence, sentence.linksAt("source", caret - sentence.start)] : [];
}
