// Starts the page: asks the server what it offers, and shows the view that the address names.

import { Failure, get } from "../shared/api.js";
import { byId } from "../shared/dom.js";
import { explain } from "../shared/failures.js";
import { FilesView } from "../files/view.js";
import { glossary } from "../shared/glossary.js";
import { languages } from "../shared/languages.js";
import { StatusView } from "../status/view.js";
import { TextView } from "../text/view.js";
import { token } from "../shared/token.js";

const VIEWS = ["text", "files", "status"];

const text = new TextView();
const files = new FilesView();
const status = new StatusView();

async function start() {
  try {
    const listings = await Promise.all([get("languages"), get("formats"), get("glossaries")]);
    const offers = Object.assign({}, ...listings);
    if (!offers.languages.length)
      throw new Failure("UNAVAILABLE", "it has no languages yet; an engine may be starting");
    byId("start-failure").replaceChildren();
    languages.offer(offers.languages);
    glossary.offer(offers.glossaries);
    files.offer(offers.formats);
    text.offer(offers.formats);
  } catch (error) {
    byId("start-failure").replaceChildren(explain(error, start));
    languages.offer([]);
  }
  text.refresh();
}

function showView() {
  const view = VIEWS.find((name) => location.hash === `#${name}`) ?? VIEWS[0];
  for (const node of document.querySelectorAll("[data-views]")) node.hidden = !node.dataset.views.includes(view);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  text.show(view === "text");
  status.watch(view === "status" && !document.hidden);
}

addEventListener("hashchange", showView);
document.addEventListener("visibilitychange", showView);
token.addEventListener("change", start);
showView();
start();
