// What the browser remembers: languages, terms and the token, but never a text or a file.
// A browser may forbid storage or have no room, and the page then works without it.

/** `place` is "localStorage", which lasts, or "sessionStorage", which ends with the tab. */
export function recall(name, place = "localStorage") {
  try {
    return JSON.parse(window[place].getItem(keyOf(name)));
  } catch {
    return null;
  }
}

export function remember(name, value, place = "localStorage") {
  try {
    window[place].setItem(keyOf(name), JSON.stringify(value));
  } catch {
    // It holds until the page is closed.
  }
}

/** Two servers may share a host under different prefixes, and one must not be sent the other's token. */
const keyOf = (name) => `jethro ${location.pathname} ${name}`;
