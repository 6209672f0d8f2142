// Numbers and the server's messages, as the page writes them.

import { element } from "./dom.js";

export const number = (value) => Math.round(value).toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function fileSize(bytes) {
  if (bytes < 1000) return count(bytes, "byte");
  return bytes < 1e6 ? `${number(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** One of the server's messages as a sentence, in which `backticks` mark code. */
export function sentenceOf(message) {
  const parts = `${message.charAt(0).toUpperCase()}${message.slice(1)}.`.split("`");
  return element("span", {}, ...parts.map((part, index) => (index % 2 ? element("code", {}, part) : part)));
}
