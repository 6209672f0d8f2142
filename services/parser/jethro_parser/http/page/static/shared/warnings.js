// Explains a `Warning`: a title for its kind, and the server's own words for its reason.

import { element, notice } from "./dom.js";
import { count, sentenceOf } from "./wording.js";

const MOST_LISTED = 50;
const TITLES = {
  WARNING_KIND_UNTRANSLATED: "Left untranslated.",
  WARNING_KIND_SKIPPED: "Left as it was.",
  WARNING_KIND_ENCODING_GUESSED: "The encoding is a guess.",
  WARNING_KIND_LANGUAGE_GUESSED: "The language is a guess.",
  WARNING_KIND_SAME_LANGUAGE: "Already in that language.",
};
/** The server's messages for these name options of the command line, or languages by their tags. */
const ADVICE = {
  WARNING_KIND_LANGUAGE_GUESSED: "There is too little text to be sure. If it is wrong, choose the language above.",
  WARNING_KIND_SAME_LANGUAGE: "Choose another language to translate into.",
};

/** `place` is a node that says where it is, if anywhere. */
export function describe({ kind, message }, place) {
  const reason = ADVICE[kind] ?? sentenceOf(message.replace("a sentence was left untranslated: ", ""));
  return notice(kind in ADVICE ? "note" : "warning", TITLES[kind] ?? "Warning.", reason, place);
}

/** List items for the first warnings, and one that counts the rest. */
export function listWarnings(warnings, placeOf) {
  const items = warnings.slice(0, MOST_LISTED).map((warning) => describe(warning, placeOf(warning)));
  const rest = warnings.length - items.length;
  if (rest) items.push(notice("warning", `And ${count(rest, "more warning")}.`));
  return items.map((item) => element("li", {}, item));
}
