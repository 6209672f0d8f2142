// One file: its job, and the row that shows its progress and then its download.

import { translateFile } from "../shared/api.js";
import { announce, byId, element, icon } from "../shared/dom.js";
import { explain } from "../shared/failures.js";
import { AUTO, languages } from "../shared/languages.js";
import { listWarnings } from "../shared/warnings.js";
import { count, fileSize } from "../shared/wording.js";

const MOST_UNFOLDED = 3;
/** What a warning's `line` counts in files that have no lines. */
const LINES = { ".docx": "Paragraph", ".odt": "Paragraph", ".pptx": "Slide" };

export class FileRow {
  #file;
  #request;
  #enqueue;
  #job;
  #language;
  #download = "";
  #summary = element("p", { class: "aside" });
  #progress = element("progress");
  #actions = element("div", { class: "actions" });
  #remarks = element("div", { class: "remarks" });

  /** `enqueue` takes a function, and calls it when the file's turn has come. */
  constructor(file, request, enqueue) {
    this.#file = file;
    this.#request = request;
    this.#enqueue = enqueue;
    this.#language = request.source;
    this.#progress.ariaLabel = `Translating ${file.name}`;
    const ending = element("span", { class: "ending", "aria-hidden": true }, splitName(file.name)[1].slice(1, 5));
    const name = element("bdi", { class: "name" }, file.name);
    const middle = element("div", {}, name, this.#summary, this.#progress);
    this.node = element("li", { class: "file" }, ending, middle, this.#actions, this.#remarks);
    this.#start();
  }

  #start() {
    const { signal } = (this.#job = new AbortController());
    this.#show("Waiting", [this.#button("Cancel", () => this.#cancel())]);
    this.#progress.hidden = false;
    this.#progress.value = 0;
    this.#enqueue(() => signal.aborted || this.#run(signal));
  }

  async #run(signal) {
    const [pieces, warnings] = [[], []];
    this.#summarise("Reading");
    this.#progress.removeAttribute("value");
    try {
      for await (const response of translateFile(this.#file, this.#request, signal)) {
        const { doneCharacters, totalCharacters } = response.progress;
        pieces.push(Uint8Array.from(atob(response.content ?? ""), (byte) => byte.charCodeAt(0)));
        warnings.push(...response.warnings);
        this.#language = response.source;
        this.#progress.value = doneCharacters / totalCharacters || 0;
        this.#summarise(`${Math.floor(100 * this.#progress.value)}%`);
      }
      this.#finish(pieces, warnings);
    } catch (error) {
      if (!signal.aborted)
        this.#show(
          "Failed",
          [this.#remover()],
          explain(error, () => this.#start()),
        );
    }
  }

  #cancel() {
    this.#job.abort();
    this.#show("Cancelled", [this.#button("Start again", () => this.#start()), this.#remover()]);
  }

  #finish(pieces, warnings) {
    // With its true type, a translated web page that was opened in a tab would run as a part of this site.
    this.#download = URL.createObjectURL(new Blob(pieces, { type: "application/octet-stream" }));
    const [stem, ending] = splitName(this.#file.name);
    const name = `${stem}.${this.#request.target}${ending.replace(/^\.pot$/i, ".po")}`; // no longer a template
    const attributes = {
      class: "button primary",
      href: this.#download,
      download: name,
      "aria-label": `Download ${name}`,
    };
    const remark = warnings.length ? foldedList(warnings, LINES[ending.toLowerCase()]) : "";
    this.#show("Done", [element("a", attributes, icon("download"), "Download"), this.#remover()], remark);
    announce(`${this.#file.name} is translated, with ${count(warnings.length, "warning")}.`);
  }

  #remover() {
    const onclick = () => {
      URL.revokeObjectURL(this.#download);
      byId("choose-files").focus({ preventScroll: true });
      this.node.remove();
    };
    return element("button", { class: "quiet", "aria-label": `Remove ${this.#file.name}`, onclick }, icon("cross"));
  }

  #button(label, onclick) {
    return element("button", { class: "quiet", "aria-label": `${label} ${this.#file.name}`, onclick }, label);
  }

  #show(state, actions, remark = "") {
    const hadFocus = this.node.contains(document.activeElement);
    this.#summarise(state);
    this.#progress.hidden = true;
    this.#actions.replaceChildren(...actions);
    this.#remarks.replaceChildren(...[remark].filter(Boolean));
    if (hadFocus) actions[0].focus();
  }

  #summarise(state) {
    const from = [AUTO, "und"].includes(this.#language) ? "Into" : `${languages.nameOf(this.#language)} →`;
    this.#summary.textContent = `${from} ${languages.nameOf(this.#request.target)} · ${fileSize(this.#file.size)} · ${state}`;
  }
}

function foldedList(warnings, unit = "Line") {
  const placeOf = ({ key, line }) => {
    const place = [Number(line) && `${unit} ${line}`, key].filter(Boolean).join(", ");
    return place && element("p", { class: "aside" }, place);
  };
  const summary = element("summary", {}, count(warnings.length, "warning"));
  const details = element("details", {}, summary, element("ul", {}, ...listWarnings(warnings, placeOf)));
  details.open = warnings.length <= MOST_UNFOLDED;
  return details;
}

/** A file's stem, and its ending with the dot. */
function splitName(name) {
  const dot = name.lastIndexOf(".");
  return dot > 0 ? [name.slice(0, dot), name.slice(dot)] : [name, ""];
}
