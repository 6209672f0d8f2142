// The language bar: which language to translate from, and which into.

import { byId } from "./dom.js";
import { recall, remember } from "./storage.js";

export const AUTO = "auto";

const MOST_SUGGESTED = 3;

const sources = byId("source-language");
const targets = byId("target-language");
const swapButton = byId("swap");

/** It fires "change" when the pair changes, and "swap" just before that if the languages changed places. */
class Languages extends EventTarget {
  #served = new Map();
  #detected = "";

  constructor() {
    super();
    for (const select of [sources, targets]) {
      select.addEventListener("change", () => this.#choose(sources.value, targets.value));
    }
    swapButton.addEventListener("click", () => this.#swap());
    this.#list(AUTO, "");
  }

  get source() {
    return sources.value;
  }

  /** It is empty until the server has listed its languages. */
  get target() {
    return targets.value;
  }

  /** Offer the languages of `GET /v1/languages`. */
  offer(languages) {
    this.#served = new Map(languages.map((language) => [language.tag, language]));
    const { source, target } = this.target ? this : (recall("languages") ?? {});
    this.#list(source, target);
  }

  /** Show the language that the server found. An empty tag, or "und", shows none. */
  showDetected(tag) {
    this.#detected = tag === "und" ? "" : tag;
    const isDetected = this.source === AUTO && this.#detected;
    sources.options[0].text = isDetected ? `${this.nameOf(tag)} (detected)` : "Detect language";
    const reverse = this.#reverse();
    swapButton.disabled = !reverse;
    swapButton.title = reverse ? "Swap languages" : "No translation the other way is known";
  }

  chooseTarget(tag) {
    this.#choose(this.source, tag);
  }

  /** For a text that is in the target language already: the few that it can go into, or else those that the user knows. */
  otherTargets() {
    const reachable = this.#served.get(this.target)?.targets ?? [];
    const known = [...(recall("recent") ?? []), ...likelyTargets()].filter((tag) => reachable.includes(tag));
    return [...new Set(reachable.length > MOST_SUGGESTED ? known : [...known, ...reachable])].slice(0, MOST_SUGGESTED);
  }

  nameOf(tag) {
    return this.#served.get(tag)?.name ?? new Intl.DisplayNames("en", { type: "language" }).of(tag);
  }

  /** Give an element a language, and that language's direction. */
  mark(node, tag) {
    const language = this.#served.get(tag);
    node.lang = language ? tag : "";
    node.dir = !language ? "auto" : language.rightToLeft ? "rtl" : "ltr";
  }

  #choose(source, target) {
    const before = recall("languages");
    if (source === target) target = before?.source; // the old target was chosen as the source
    this.#list(source, target);
    remember("languages", { source: this.source, target: this.target });
    remember("recent", [...new Set([this.target, this.source, ...(recall("recent") ?? [])])]);
    this.dispatchEvent(new Event("change"));
  }

  #swap() {
    const [source, target] = this.#reverse();
    this.dispatchEvent(new Event("swap"));
    this.#choose(source, target);
  }

  #reverse() {
    const source = this.source === AUTO ? this.#detected : this.source;
    return this.#served.get(this.target)?.targets.includes(source) ? [this.target, source] : null;
  }

  /** Fill both lists with what can be chosen, and select these two or else the likeliest. */
  #list(source, target) {
    const all = [...this.#served.values()].sort((one, other) => one.name.localeCompare(other.name, "en"));
    const from = all.filter((language) => language.targets.length);
    const chosen = from.find((language) => language.tag === source);
    const reachable = new Set((chosen ? [chosen] : from).flatMap((language) => language.targets));
    const into = all.filter((language) => reachable.has(language.tag));
    const option = ({ name, tag }) => new Option(name, tag);

    sources.replaceChildren(new Option("", AUTO), ...from.map(option));
    sources.value = chosen?.tag ?? AUTO;
    targets.replaceChildren(...(into.length ? into.map(option) : [new Option("Translate into", "")]));
    targets.value = [target, ...likelyTargets(), into[0]?.tag].find((tag) => reachable.has(tag)) ?? "";
    sources.disabled = targets.disabled = !into.length;
    this.showDetected("");
  }
}

/** The languages that the user reads, as their browser has them. */
const likelyTargets = () => navigator.languages.flatMap((tag) => [tag, tag.split("-")[0]]);

export const languages = new Languages();
