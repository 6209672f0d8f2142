// A translation as it streams in: its text, cut into sentences that know their source, words and warnings.

import { locate, unitsOf } from "./locate.js";

export class Sentence {
  warnings = [];
  /** An alternative that the user prefers, if any. */
  chosen = null;
  #listed;
  #places;

  /** `listed` is the server's `Sentence`, and `places` are where `locate` found its two sides. */
  constructor(listed, places, start, source, translation) {
    this.#listed = listed;
    this.#places = places;
    this.start = start;
    this.end = start + source.length;
    this.source = source;
    this.translation = translation;
  }

  get text() {
    return this.chosen ?? this.translation;
  }

  get plainSource() {
    return this.#listed.source;
  }

  get isUntranslated() {
    return this.#listed.source === this.#listed.translation;
  }

  /** Whether more than white space lies among its words, such as tags, which an alternative would lose. */
  get hasMarkup() {
    const unspaced = ({ source, translation }) => (source + translation).replace(/\s/g, "");
    return unspaced(this) !== unspaced(this.#listed);
  }

  /** Which words became which, as ranges of `source` and `text`. The server does not align alternatives. */
  get links() {
    if (this.chosen !== null) return [];
    return this.#listed.alignment.map((link) => ({
      source: this.#places.source.range(link.sourceStart, link.sourceEnd),
      target: this.#places.target.range(link.translationStart, link.translationEnd),
    }));
  }

  /** The links of the word at an offset. `side` is "source" or "target". */
  linksAt(side, offset) {
    return this.links.filter((link) => link[side][0] <= offset && offset < link[side][1]);
  }
}

export class Translation {
  /** Sentences, and the strings between them. */
  parts = [];
  /** The server's, each with its `sentence` if it has one. */
  warnings = [];
  language = "";
  route = [];
  #units;
  #done = 0;

  constructor(request) {
    this.request = request;
    this.#units = unitsOf(request.text);
  }

  get text() {
    return this.parts.map((part) => (part instanceof Sentence ? part.text : part)).join("");
  }

  get progress() {
    return this.#done / this.request.text.length;
  }

  /** Take in a `TranslateResponse`, and return the parts that it adds. */
  add(response) {
    const start = this.#done;
    this.#done = this.#units(response.progress.doneCharacters);
    this.language = response.source;
    this.route = response.route;
    const parts = cut(response, this.request.text.slice(start, this.#done), start);
    const sentences = parts.filter((part) => part instanceof Sentence);
    for (const part of parts) this.parts.push(part);
    for (const warning of response.warnings) this.#place(warning, sentences);
    return parts;
  }

  /** In markup a warning has its paragraph's range, so its sentence is the first there that kept its source. */
  #place(warning, sentences) {
    const [start, end] = [this.#units(warning.start), this.#units(warning.end)];
    const within = sentences.filter((sentence) => sentence.start < end && start < sentence.end);
    const unexplained = within.find((sentence) => sentence.isUntranslated && !sentence.warnings.length);
    const sentence = warning.kind === "WARNING_KIND_UNTRANSLATED" ? (unexplained ?? within[0]) : undefined;
    sentence?.warnings.push(warning);
    this.warnings.push({ ...warning, sentence, quote: sentence?.source ?? this.request.text.slice(start, end) });
  }
}

/** Cut a response's piece at its sentences. One that cannot be found stays inside a string, so no text is lost. */
function cut({ text: piece = "", sentences }, source, sourceStart) {
  const parts = [];
  let [sourceEnd, pieceEnd] = [0, 0];
  for (const listed of sentences) {
    const [from, into] = [locate(listed.source, source, sourceEnd), locate(listed.translation, piece, pieceEnd)];
    if (!from || !into) continue;
    const sides = [source.slice(from.start, from.end), piece.slice(into.start, into.end)];
    parts.push(piece.slice(pieceEnd, into.start));
    parts.push(new Sentence(listed, { source: from, target: into }, sourceStart + from.start, ...sides));
    [sourceEnd, pieceEnd] = [from.end, into.end];
  }
  return [...parts, piece.slice(pieceEnd)].filter(Boolean);
}
