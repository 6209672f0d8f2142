// Explains each failure in plain words, and offers the next step.

import { Failure } from "./api.js";
import { element, notice } from "./dom.js";
import { token } from "./token.js";
import { count, sentenceOf } from "./wording.js";

/** A title, and advice for the cases in which the server's message is missing or is written for programmers. */
const EXPLANATIONS = {
  BUSY: { title: "The server is busy" },
  CANCELLED: { title: "The server stopped the translation" },
  CUT_OFF: { title: "The connection was lost", advice: "The translation was not complete, so none of it is shown." },
  DEADLINE_EXCEEDED: { title: "The translation took too long", advice: "Try again, or translate a smaller part." },
  INTERNAL: { title: "Something went wrong on the server" },
  INVALID_ARGUMENT: { title: "This cannot be translated", isFinal: true },
  NOT_FOUND: { title: "This server cannot translate that" },
  PAGE: {
    title: "Something went wrong in this page",
    advice: "Reload it. If that does not help, update your browser.",
  },
  PERMISSION_DENIED: { title: "Your token does not allow this", needsToken: true },
  PROXY: { title: "Something between you and Jethro answered instead" },
  RESOURCE_EXHAUSTED: { title: "This is over one of the server’s limits", isFinal: true },
  TOKEN_MISSING: {
    title: "This server needs a token",
    advice: "Whoever runs it can give you one.",
    needsToken: true,
    tone: "note",
  },
  TOKEN_REFUSED: {
    title: "The token was not accepted",
    advice: "Check that it is whole and still valid.",
    needsToken: true,
  },
  UNAVAILABLE: { title: "The server cannot translate right now" },
  UNIMPLEMENTED: { title: "This server cannot do that", isFinal: true },
  UNREACHABLE: { title: "The server cannot be reached", advice: "Check your connection, and that Jethro is running." },
  UNREADABLE: {
    title: "This cannot be read",
    advice: "It is a folder, or it has changed since you chose it.",
    isFinal: true,
  },
};

/** A notice of what went wrong. It has a button that calls `retry`, if that is given and could help. */
export function explain(error, retry) {
  const { title, advice, needsToken, isFinal, tone = "failure" } = EXPLANATIONS[kindOf(error)];
  const wait = error.retrySeconds ? ` Wait ${count(Math.ceil(error.retrySeconds), "second")}.` : "";
  const button = (label, onclick) => element("button", { class: "outlined", onclick }, label);
  const actions = [
    needsToken && button("Enter a token", () => token.ask()),
    retry && !isFinal && button("Try again", retry),
  ];
  const text = advice ?? sentenceOf(error.message);
  const made = notice(tone, title, element("p", {}, text, wait), ...actions);
  made.setAttribute("role", "alert");
  return made;
}

function kindOf(error) {
  if (!(error instanceof Failure)) {
    console.error(error);
    return "PAGE";
  }
  if (error.code === "UNAUTHENTICATED") return token.value ? "TOKEN_REFUSED" : "TOKEN_MISSING";
  return error.code === "RESOURCE_EXHAUSTED" && error.retrySeconds !== null ? "BUSY" : error.code;
}
