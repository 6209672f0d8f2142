// The user's own terms, which are kept for each target language, and the choice among the server's glossaries.

import { announce, byId, element, icon } from "./dom.js";
import { languages } from "./languages.js";
import { recall, remember } from "./storage.js";

const named = byId("named-glossary");
const opener = byId("term-open");
const form = byId("term-form");

/** It fires "change" when its `fields` do, other than by a change of language. */
class Glossary extends EventTarget {
  #termsByTarget = recall("terms") ?? {};

  constructor() {
    super();
    languages.addEventListener("change", () => this.#show());
    named.addEventListener("change", () => this.dispatchEvent(new Event("change")));
    opener.addEventListener("click", () => this.#toggleForm(form.hidden));
    form.addEventListener("keydown", (event) => event.key === "Escape" && this.#toggleForm(false));
    this.takeTermsFrom(form, () => this.#toggleForm(false));
  }

  /** Its part of a `TranslateRequest`. */
  get fields() {
    return { glossary: this.#terms, ...(named.value && { glossaryName: named.value }) };
  }

  /** Offer the glossaries of `GET /v1/glossaries`. */
  offer(glossaries) {
    const option = ({ name }) => new Option(name, name, false, name === named.value);
    named.replaceChildren(new Option("No shared glossary", ""), ...glossaries.map(option));
    named.hidden = !glossaries.length;
    this.#show();
  }

  /** Add a term whenever a form with the fields `source` and `target` is submitted. */
  takeTermsFrom(termForm, whenAdded) {
    const { source, target } = termForm.elements;
    termForm.addEventListener("input", () => source.setCustomValidity(""));
    termForm.addEventListener("submit", (event) => {
      event.preventDefault();
      source.setCustomValidity(/\p{L}/u.test(source.value) ? "" : "A term needs at least one letter.");
      if (!termForm.reportValidity()) return;
      const term = { source: tidy(source.value), target: tidy(target.value) };
      whenAdded();
      this.#save([...this.#terms.filter((other) => other.source !== term.source), term]);
    });
  }

  get #terms() {
    return this.#termsByTarget[languages.target] ?? [];
  }

  #remove(term) {
    opener.focus();
    announce(`Removed ${term.source}.`);
    this.#save(this.#terms.filter((other) => other !== term));
  }

  #save(terms) {
    this.#termsByTarget[languages.target] = terms;
    remember("terms", this.#termsByTarget);
    this.#show();
    this.dispatchEvent(new Event("change"));
  }

  #show() {
    opener.disabled = !languages.target;
    byId("terms").replaceChildren(...this.#terms.map((term) => this.#chip(term)));
  }

  #chip(term) {
    const remover = { class: "quiet", "aria-label": `Remove ${term.source}`, onclick: () => this.#remove(term) };
    return element(
      "li",
      {},
      element("bdi", {}, term.source),
      element("span", { class: "aside" }, term.target ? "→" : "stays"),
      term.target && element("bdi", {}, term.target),
      element("button", remover, icon("cross")),
    );
  }

  /** The form opens with whatever is selected in the text. */
  #toggleForm(isOpen) {
    const { value, selectionStart, selectionEnd } = byId("source");
    const { source, target } = form.elements;
    form.hidden = !isOpen;
    opener.ariaExpanded = String(isOpen);
    form.reset();
    if (selectionEnd - selectionStart <= source.maxLength)
      source.value = tidy(value.slice(selectionStart, selectionEnd));
    (!isOpen ? opener : source.value ? target : source).focus();
  }
}

const tidy = (text) => text.replace(/[\s\p{Cc}]+/gu, " ").trim();

export const glossary = new Glossary();
