// The files view: takes files that are chosen, or dropped anywhere on the page, and translates a few at a time.

import { byId } from "../shared/dom.js";
import { FileRow } from "./row.js";
import { glossary } from "../shared/glossary.js";
import { languages } from "../shared/languages.js";

/** A browser opens six connections to a server, and the other views need some. */
const AT_ONCE = 3;

const input = byId("file-input");

export class FilesView {
  #waiting = [];
  #running = 0;

  constructor() {
    byId("choose-files").addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      this.#add(input.files);
      input.value = ""; // so that the same file can be chosen again
    });
    for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, (event) => this.#drag(event));
    addEventListener("beforeunload", (event) => this.#running && event.preventDefault());
  }

  /** Name the formats of `GET /v1/formats`. The picker hides no file, since some are known only by their content. */
  offer(formats) {
    byId("file-formats").textContent = new Intl.ListFormat("en").format(formats.map((format) => format.title));
    byId("choose-files").disabled = false;
  }

  #drag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would leave the page to show the file
    document.body.classList.toggle("dragging", event.type === "dragover");
    if (event.type !== "dragleave") location.hash = "files";
    if (event.type === "drop") this.#add(event.dataTransfer.files);
  }

  #add(files) {
    if (!languages.target) return byId("start-failure").querySelector("button")?.focus();
    const request = { source: languages.source, target: languages.target, ...glossary.fields };
    const rows = Array.from(files, (file) => new FileRow(file, request, (work) => this.#enqueue(work)));
    byId("file-list").prepend(...rows.map((row) => row.node));
  }

  async #enqueue(work) {
    this.#waiting.push(work);
    if (this.#running === AT_ONCE) return;
    this.#running++;
    while (this.#waiting.length) await this.#waiting.shift()();
    this.#running--;
  }
}
