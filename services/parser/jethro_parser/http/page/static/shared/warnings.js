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

/** Whether it is about the choice of languages, and not about a part of the text. */
export const isNote = ({ kind }) => kind in ADVICE;

export const titleOf = ({ kind }) => TITLES[kind] ?? "Warning.";

/** `detail` is a node that says where it is, or what to do. */
export function describe(warning, detail) {
  const reason = ADVICE[warning.kind] ?? sentenceOf(warning.message);
  return notice(isNote(warning) ? "note" : "warning", titleOf(warning), reason, detail);
}

/** List items for the first warnings, and one that counts the rest. */
export function listWarnings(warnings, detailOf) {
  const items = warnings.slice(0, MOST_LISTED).map((warning) => describe(warning, detailOf(warning)));
  const rest = warnings.length - items.length;
  if (rest) items.push(notice("warning", `And ${count(rest, "more warning")}.`));
  return items.map((item) => element("li", {}, item));
}
