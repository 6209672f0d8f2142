// The box that opens on a sentence: its warnings, its alternatives, and a form to make a word a glossary term.

import { translate } from "../shared/api.js";
import { byId, element, icon } from "../shared/dom.js";
import { explain } from "../shared/failures.js";
import { glossary } from "../shared/glossary.js";
import { languages } from "../shared/languages.js";
import { describe } from "../shared/warnings.js";
import { showDifferences } from "./differences.js";
import { light, spanOf } from "./panes.js";

const ALTERNATIVES = 4;

const dialog = byId("inspector");
const list = byId("alternatives");
const form = byId("inspector-term");
const scroller = byId("target-scroller");

export class Inspector {
  #sentence = null;
  #asking = null;
  #currentTranslation;
  #choose;

  /** `choose` is called with a sentence and the text that the user wants for it. */
  constructor(currentTranslation, choose) {
    this.#currentTranslation = currentTranslation;
    this.#choose = choose;
    glossary.takeTermsFrom(form, () => {
      this.close();
      byId("term-open").focus({ preventScroll: true }); // the sentence is about to be replaced
    });
    dialog.addEventListener("keydown", (event) => this.#press(event));
    scroller.addEventListener("scroll", () => this.isOpen && this.#place());
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(type, (event) => dialog.contains(event.target) || this.close());
    }
  }

  get isOpen() {
    return this.#sentence !== null;
  }

  /** `links` are those of the word that was pointed at, if any. */
  open(sentence, links) {
    this.close();
    this.#sentence = sentence;
    byId("inspector-warnings").replaceChildren(...sentence.warnings.map((warning) => describe(warning)));
    const { source, target } = form.elements;
    source.setCustomValidity("");
    source.value = wordsOf(sentence.source, links, "source");
    target.value = wordsOf(sentence.text, links, "target");
    this.#listAlternatives(sentence);

    spanOf(sentence, "target").scrollIntoView({ block: "nearest" });
    this.#place();
    dialog.open = true; // `show` would focus a field, and so bring up a phone's keyboard
    dialog.focus({ preventScroll: true });
    dialog.scrollIntoView({ block: "nearest" });
    light(sentence, links);
  }

  close() {
    if (!this.isOpen) return;
    this.#sentence = null;
    this.#asking?.abort();
    dialog.open = false;
    light(null);
  }

  /** It hangs under its sentence, or from the pane's edge if that has been scrolled away. */
  #place() {
    const { top, bottom } = scroller.getBoundingClientRect();
    const y = Math.max(top, Math.min(bottom, spanOf(this.#sentence, "target").getBoundingClientRect().bottom));
    dialog.style.top = `calc(${y - dialog.parentElement.getBoundingClientRect().top}px + 0.5rem)`;
  }

  #returnToSentence() {
    const span = spanOf(this.#sentence, "target");
    this.close();
    span.focus();
  }

  #press(event) {
    if (event.key === "Escape") return this.#returnToSentence();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || form.contains(event.target)) return;
    event.preventDefault();
    const buttons = [...list.querySelectorAll("button")];
    buttons[buttons.indexOf(event.target) + step]?.focus();
  }

  /** They are asked for only now, because the wider search would slow every keystroke. */
  async #listAlternatives(sentence) {
    const { request, language } = this.#currentTranslation();
    const say = (text) => list.replaceChildren(element("p", { class: "aside" }, text));
    if (sentence.warnings.length) return say("There are none.");
    if (request.format !== "FORMAT_TEXT" || sentence.hasMarkup) return say("Only plain text has alternatives.");
    say("Looking for alternatives…");
    const { signal } = (this.#asking = new AbortController());
    try {
      const others = await alternativesOf({ ...request, source: language, text: sentence.plainSource }, signal);
      const own = sentence.translation.replace(/\s+/g, " ");
      const texts = new Set([sentence.translation, sentence.text, ...others.filter((text) => text !== own)]);
      if (texts.size === 1) return say("The engine has no other translation of this sentence.");
      list.replaceChildren(...[...texts].map((text) => this.#button(sentence, text)));
      dialog.scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (!signal.aborted) list.replaceChildren(explain(error, () => this.#listAlternatives(sentence)));
    }
  }

  #button(sentence, text) {
    const onclick = () => {
      this.#choose(sentence, text);
      this.#returnToSentence();
    };
    const label = element("span", { translate: "no" }, ...showDifferences(text, sentence.text, languages.target));
    const attributes = { "aria-label": text, title: text, "aria-pressed": text === sentence.text, onclick };
    const button = element("button", attributes, icon("tick"), label);
    languages.mark(button, languages.target);
    return button;
  }
}

/** The translations of one sentence that pass the server's checks, best first. */
async function alternativesOf(request, signal) {
  const responses = [];
  for await (const response of translate({ ...request, alternatives: ALTERNATIVES }, signal)) responses.push(response);
  const [sentence, ...more] = responses.flatMap((response) => response.sentences);
  // Alone it may be cut otherwise, and the alternatives of a part must not replace the whole.
  if (more.length || sentence?.source !== request.text || responses.some(({ warnings }) => warnings.length)) return [];
  return [sentence, ...sentence.alternatives].map(({ translation }) => translation);
}

/** One side's text from the first of the links to the last, without the punctuation around it. */
function wordsOf(text, links, side) {
  const offsets = links.flatMap((link) => link[side]);
  const covered = links.length ? text.slice(Math.min(...offsets), Math.max(...offsets)) : "";
  return covered.match(/[\p{L}\p{N}](.*[\p{L}\p{M}\p{N}])?/su)?.[0] ?? "";
}
