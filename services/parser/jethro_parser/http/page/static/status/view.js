// The status view: pairs, engines, queue and throughput, asked for every second while it is on show.

import { get } from "../shared/api.js";
import { byId, element } from "../shared/dom.js";
import { explain } from "../shared/failures.js";
import { languages } from "../shared/languages.js";
import { count, number } from "../shared/wording.js";

const INTERVAL_MS = 1000;
const CHARTED_RATES = 30;
const KINDS = { ENGINE_KIND_MOSES: "Moses", ENGINE_KIND_NEURAL: "Built-in engine" };
const NO_ENGINE = { problem: "the pair has no engine", slots: 0, busySlots: 0, translatedSentences: 0 };

export class StatusView {
  #watch = new AbortController();
  #last = null;
  #rates = [];

  /** Start or stop asking. */
  async watch(isOnShow) {
    this.#watch.abort();
    const { signal } = (this.#watch = new AbortController());
    this.#last = null;
    while (isOnShow && !signal.aborted) {
      try {
        this.#show((await get("status", signal)).status);
      } catch (error) {
        if (!signal.aborted) this.#showFailure(error);
      }
      await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
    }
  }

  #showFailure(error) {
    const [place, explanation] = [byId("status-failure"), explain(error)];
    if (place.textContent !== explanation.textContent) place.replaceChildren(explanation); // or it is read out again
    byId("status-report").hidden = true;
    this.#last = null;
  }

  #show({ pairs, manyPairEngines }) {
    byId("status-failure").replaceChildren();
    byId("status-report").hidden = false;
    const inUse = pairs.filter((pair) => pair.jobs || !isUnloaded(pair));
    const ofPairs = pairs.flatMap((pair) => pair.engines);
    // An engine of many pairs is listed under each of them, and then once as a whole.
    const engines = [...new Map([...ofPairs, ...manyPairEngines].map((engine) => [engine.url, engine])).values()];
    const ready = engines.filter((engine) => engine.ready);

    tile("pairs", number(pairs.length), `${number(inUse.filter(isReady).length)} ready to translate`);
    tile("engines", `${ready.length} of ${engines.length}`, `ready, with ${count(sum(ready, "slots"), "slot")}`);
    tile("queue", number(sum(pairs, "queuedSentences")), `sentences waiting, in ${count(sum(pairs, "jobs"), "job")}`);
    this.#showThroughput(sum(ofPairs, "translatedSentences"));
    byId("engines").replaceChildren(
      ...manyPairEngines.map((engine) => row("All pairs", { engineKind: "ENGINE_KIND_NEURAL" }, engine)),
      ...inUse.flatMap(rowsOf),
    );
    const unloaded = pairs.length - inUse.length;
    byId("unloaded").textContent = unloaded
      ? `Not shown: ${count(unloaded, "pair")} whose model loads on first use.`
      : "";
  }

  /** The server counts sentences, and the rate is the difference between two reports. */
  #showThroughput(sentences) {
    const now = { sentences, seconds: performance.now() / 1000 };
    const rate = this.#last && Math.max(0, now.sentences - this.#last.sentences) / (now.seconds - this.#last.seconds);
    this.#rates = this.#last ? [...this.#rates, rate].slice(-CHARTED_RATES) : [];
    this.#last = now;
    tile("throughput", rate === null ? "–" : number(rate), "sentences a second");

    const highest = Math.max(1, ...this.#rates);
    const step = 100 / Math.max(1, this.#rates.length - 1);
    const points = this.#rates.map((each, index) => `${index * step},${100 - (100 * each) / highest}`);
    byId("chart").setAttribute("points", ["0,100", ...points, "100,100"].join(" "));
  }
}

const sum = (items, field) => items.reduce((total, item) => total + Number(item[field]), 0);
const isUnloaded = ({ engines }) =>
  engines.length && engines.every((each) => each.modelState === "MODEL_STATE_UNLOADED");
const isReady = ({ engines }) => engines.some((engine) => stateOf(engine).label === "Ready");
const nameOf = ({ pair }) => `${languages.nameOf(pair.source)} → ${languages.nameOf(pair.target)}`;

function stateOf({ ready, modelState }) {
  if (!ready || modelState === "MODEL_STATE_FAILED") return { label: "Not ready", tone: "failure" };
  if (modelState === "MODEL_STATE_LOADING") return { label: "Loading the model", tone: "warning" };
  return modelState === "MODEL_STATE_UNLOADED"
    ? { label: "Not loaded", tone: "warning" }
    : { label: "Ready", tone: "" };
}

function tile(name, figure, caption) {
  byId(`${name}-tile`).replaceChildren(element("strong", {}, figure), element("span", { class: "aside" }, caption));
}

function rowsOf(pair) {
  return (pair.engines.length ? pair.engines : [NO_ENGINE]).map((engine) => row(nameOf(pair), pair, engine));
}

function row(title, { engineKind, queuedSentences }, engine) {
  const { label, tone } = stateOf(engine);
  const aside = (text) => text && element("p", { class: "aside" }, text);
  const figure = (value) => element("td", { class: "number" }, value === undefined ? "–" : number(value));
  const load = element("progress", { value: engine.busySlots, max: engine.slots || 1, "aria-hidden": true });
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, title),
    element("td", {}, element("span", { class: `state ${tone}` }, label), aside(engine.problem)),
    element("td", {}, `${engine.busySlots} of ${engine.slots}`, load),
    figure(queuedSentences),
    figure(engine.translatedSentences),
    figure(engine.wordsPerSecond || undefined),
    element("td", {}, engine.model || KINDS[engineKind], aside(engine.url)),
  );
}
