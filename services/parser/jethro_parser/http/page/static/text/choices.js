// The alternatives that the user chose, which outlast edits to the rest of the text.

import { Sentence } from "./translation.js";

export class Choices {
  #chosen = new Map();
  #keys = new WeakMap();
  #occurrences = new Map();

  /** Call this before the first parts of each translation. */
  begin() {
    this.#occurrences.clear();
  }

  /** Give new sentences what was chosen for them. A choice holds for one source, translation and occurrence. */
  applyTo(parts, target) {
    for (const sentence of parts.filter((part) => part instanceof Sentence)) {
      const wording = JSON.stringify([target, sentence.source, sentence.translation]);
      const occurrence = (this.#occurrences.get(wording) ?? 0) + 1;
      this.#occurrences.set(wording, occurrence);
      this.#keys.set(sentence, wording + occurrence);
      sentence.chosen = this.#chosen.get(wording + occurrence) ?? null;
    }
  }

  choose(sentence, text) {
    sentence.chosen = text === sentence.translation ? null : text;
    this.#chosen.set(this.#keys.get(sentence), sentence.chosen);
  }

  forget() {
    this.#chosen.clear();
  }
}
