// Numbers and the server's messages, as the page writes them.

import { element } from "./dom.js";

/** What the server's messages say for users of the command line, and what the page says in its place. */
const REWORDINGS = [
  [/^a (sentence|string) was left untranslated: /, ""],
  [/, and no engine translates \S+;.*/, ", which this server cannot translate into the chosen language"],
  [/; name the encoding .*/, "; if letters look wrong, save the file as UTF-8 and try again"],
  [/(?<=over )(\d+) bytes/, (_, bytes) => fileSize(Number(bytes))],
  [/; [^;]*`--.*/, ""],
];

export const number = (value) => Math.round(value).toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function fileSize(bytes) {
  if (bytes < 1000) return count(bytes, "byte");
  return bytes < 1e6 ? `${number(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** One of the server's messages as a sentence, in which `backticks` mark code. */
export function sentenceOf(message) {
  const parts = reword(message).split("`");
  return element("span", {}, ...parts.map((part, index) => (index % 2 ? element("code", {}, part) : part)));
}

/** The same as a plain string. */
export function reword(message) {
  const plain = REWORDINGS.reduce((text, rewording) => text.replace(...rewording), message);
  return `${plain.charAt(0).toUpperCase()}${plain.slice(1)}.`;
}
