// The text view: translates as the user types.
//
// Whatever changes the request ends the job before it. The old translation is dimmed at once and cannot be copied. It
// goes when the new one starts, fails or is slow, so nothing on show ever passes for the translation of another text.

import { translate } from "../shared/api.js";
import { announce, byId, element } from "../shared/dom.js";
import { explain } from "../shared/failures.js";
import { glossary } from "../shared/glossary.js";
import { languages } from "../shared/languages.js";
import { isNote, listWarnings, titleOf } from "../shared/warnings.js";
import { count } from "../shared/wording.js";
import { Choices } from "./choices.js";
import { Inspector } from "./inspector.js";
import * as panes from "./panes.js";
import { followPointing } from "./pointing.js";
import { followScrolling, level } from "./scrolling.js";
import { Translation } from "./translation.js";

const TYPING_PAUSE_MS = 140;
const STALE_MS = 1500;
const COPIED_MS = 1500;
const LONG_CHARACTERS = 400;

const source = byId("source");
const target = byId("target");
const format = byId("format");
const progress = byId("progress");
const copyButton = byId("copy");

export class TextView {
  #isOnShow = false;
  #translation = null;
  #job = new AbortController();
  #choices = new Choices();
  #inspector = new Inspector(
    () => this.#translation,
    (sentence, text) => {
      this.#choices.choose(sentence, text);
      panes.redraw(sentence);
    },
  );

  constructor() {
    followPointing(this.#inspector);
    followScrolling();
    source.addEventListener("input", ({ inputType }) =>
      this.refresh(inputType === "insertFromPaste" ? 0 : TYPING_PAUSE_MS),
    );
    for (const each of [format, languages, glossary]) each.addEventListener("change", () => this.refresh());
    languages.addEventListener("swap", () => this.#takeTranslationAsSource());
    byId("clear").addEventListener("click", () => this.#clear());
    copyButton.addEventListener("click", () => this.#copy());
    this.offer([]);
  }

  /** Offer the formats of `GET /v1/formats` that can be typed. */
  offer(formats) {
    const others = formats.filter((each) => !each.binary && each.format !== "FORMAT_TEXT");
    const option = (each) => new Option(each.title, each.format, false, each.format === format.value);
    format.replaceChildren(new Option("Plain text", "FORMAT_TEXT"), ...others.map(option));
  }

  /** A hidden view does no work, and leaves the language bar to the files. */
  show(isOnShow) {
    if (isOnShow === this.#isOnShow) return;
    this.#isOnShow = isOnShow;
    this.refresh();
  }

  /** Translate what is there now, after a delay. */
  refresh(delay = 0) {
    this.#job.abort();
    const { signal } = (this.#job = new AbortController());
    const text = source.value;
    const hasWork = Boolean(this.#isOnShow && text.trim() && languages.target);
    this.#showSource(text);
    this.#showBusy(hasWork);
    if (hasWork) {
      after(delay, signal, () => this.#run(text, signal));
      after(STALE_MS, signal, () => panes.isStale() && this.#showSlow());
    } else {
      this.#showNothing();
    }
    if (!text) this.#choices.forget();
  }

  async #run(text, signal) {
    const translation = new Translation({
      text: text.toWellFormed(),
      source: languages.source,
      target: languages.target,
      format: format.value,
      includeSentences: true,
      priority: "PRIORITY_INTERACTIVE",
      ...glossary.fields,
    });
    try {
      for await (const response of translate(translation.request, signal)) this.#showMore(translation, response);
      this.#showDone(translation);
    } catch (error) {
      if (signal.aborted) return;
      this.#job.abort();
      this.#showNothing();
      byId("text-failure").append(explain(error, () => this.refresh()));
    }
  }

  #showSource(text) {
    this.#translation = null;
    this.#inspector.close();
    panes.begin(text);
    for (const node of [source, byId("mirror")]) languages.mark(node, languages.source);
    byId("panes").classList.toggle("long", text.length > LONG_CHARACTERS);
    byId("length").textContent = text && count(Array.from(text).length, "character");
    byId("clear").hidden = !text;
    byId("text-failure").replaceChildren();
    byId("warnings").inert = true;
    copyButton.disabled = true;
  }

  #showBusy(isBusy) {
    target.ariaBusy = String(isBusy);
    progress.hidden = !isBusy;
    progress.removeAttribute("value");
  }

  #showNothing() {
    this.#translation = null;
    this.#inspector.close();
    panes.clear();
    this.#showBusy(false);
    this.#showWarnings([]);
    languages.showDetected("");
    byId("hint").textContent = "";
  }

  #showSlow() {
    this.#showNothing();
    this.#showBusy(true);
    byId("hint").textContent = "Still working. A model may be loading, or the server is busy.";
  }

  #showMore(translation, response) {
    const parts = translation.add(response);
    const isFirst = this.#translation !== translation;
    if (isFirst) {
      this.#translation = translation;
      this.#choices.begin();
      panes.clear();
      languages.mark(target, languages.target);
      languages.showDetected(translation.language);
    }
    if (translation.request.format === "FORMAT_TEXT") this.#choices.applyTo(parts, languages.target);
    panes.append(parts, translation.request.text);
    level(isFirst ? "source" : undefined);
    if (response.warnings.length || byId("warnings").inert) this.#showWarnings(translation.warnings);
    progress.value = translation.progress;
    if (progress.value < 1) byId("hint").textContent = `Translating… ${Math.floor(100 * progress.value)}%`;
  }

  #showDone({ route, text, warnings }) {
    this.#showBusy(false);
    copyButton.disabled = false;
    const through = route.length > 1 && `Translated through ${languages.nameOf(route[0].target)}.`;
    const hasAlternatives = panes.sentences.length && format.value === "FORMAT_TEXT";
    const hint = hasAlternatives ? "Select a sentence for alternatives." : "";
    const serious = warnings.filter((warning) => !isNote(warning)).length;
    const caution = serious ? `${count(serious, "warning")}. ` : "";
    const notes = warnings
      .filter(isNote)
      .map((note) => `${titleOf(note)} `)
      .join("");
    byId("hint").textContent = caution + (route.length ? through || hint : notes);
    announce(notes + caution + (text.length > LONG_CHARACTERS ? "The translation is ready." : text));
  }

  #showWarnings(warnings) {
    const quoteOf = ({ sentence, quote }) => {
      const onclick = () => sentence && this.#inspector.open(sentence, []);
      return (
        quote && element(sentence ? "button" : "p", { class: "quote", onclick }, "“", element("bdi", {}, quote), "”")
      );
    };
    const detailOf = (warning) => (warning.kind === "WARNING_KIND_SAME_LANGUAGE" ? otherTargets() : quoteOf(warning));
    byId("warnings").replaceChildren(...listWarnings(warnings, detailOf));
    byId("warnings").inert = false;
  }

  #takeTranslationAsSource() {
    if (!copyButton.disabled) source.value = this.#translation.text;
  }

  #clear() {
    source.focus();
    source.select();
    document.execCommand("delete"); // unlike setting the value, this can be undone
  }

  async #copy() {
    const label = copyButton.querySelector("span");
    label.textContent = (await copyToClipboard(this.#translation.text)) ? "Copied" : "The browser refused to copy";
    announce(label.textContent);
    setTimeout(() => (label.textContent = "Copy"), COPIED_MS);
  }
}

/** Buttons for the languages that the user may have meant to translate into. */
function otherTargets() {
  const button = (tag) => {
    const onclick = () => {
      byId("target-language").focus({ preventScroll: true }); // the button is about to go
      languages.chooseTarget(tag);
    };
    return element("button", { class: "outlined", onclick }, `Translate into ${languages.nameOf(tag)}`);
  };
  return element("div", {}, ...languages.otherTargets().map(button));
}

function after(milliseconds, signal, action) {
  setTimeout(() => signal.aborted || action(), milliseconds);
}

/** `navigator.clipboard` exists only under HTTPS and on localhost, and many servers are reached by neither. */
function copyToClipboard(text) {
  if (navigator.clipboard)
    return navigator.clipboard.writeText(text).then(
      () => true,
      () => false,
    );
  const write = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", write);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", write);
  return isCopied;
}
