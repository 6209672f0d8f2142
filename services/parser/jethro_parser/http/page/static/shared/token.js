// The caller's token, and the dialog that asks for it.

import { byId } from "./dom.js";
import { recall, remember } from "./storage.js";

const dialog = byId("token-dialog");
const fields = byId("token-form").elements;

/** It fires "change" when a token is saved. */
class Token extends EventTarget {
  value = recall("token", "sessionStorage") || recall("token") || "";

  constructor() {
    super();
    byId("token-open").addEventListener("click", () => this.ask());
    byId("token-cancel").addEventListener("click", () => dialog.close());
    byId("token-form").addEventListener("submit", () => this.#save());
    this.#show();
  }

  ask() {
    fields.token.value = this.value;
    fields.remember.checked = Boolean(recall("token"));
    dialog.showModal();
    fields.token.select();
  }

  #save() {
    this.value = fields.token.value.trim();
    remember("token", this.value, "sessionStorage");
    remember("token", fields.remember.checked ? this.value : "");
    this.#show();
    dialog.close();
    byId("source").focus(); // the button that opened the dialog may be about to go
    this.dispatchEvent(new Event("change"));
  }

  #show() {
    byId("token-open").classList.toggle("has-token", Boolean(this.value));
  }
}

export const token = new Token();
