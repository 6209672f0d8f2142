// Calls to Jethro's own routes. Each throws a `Failure`, unless its signal aborted it.

import { token } from "./token.js";

/** The gRPC status codes that Jethro gives, by their numbers. */
const CODES = {
  1: "CANCELLED",
  3: "INVALID_ARGUMENT",
  4: "DEADLINE_EXCEEDED",
  5: "NOT_FOUND",
  7: "PERMISSION_DENIED",
  8: "RESOURCE_EXHAUSTED",
  12: "UNIMPLEMENTED",
  14: "UNAVAILABLE",
  16: "UNAUTHENTICATED",
};

/** `code` is one of `CODES`, "INTERNAL", or what the page saw: "UNREACHABLE", "CUT_OFF", "PROXY" or "UNREADABLE". */
export class Failure extends Error {
  constructor(code, message = "", retrySeconds = null) {
    super(message);
    this.code = code;
    this.retrySeconds = retrySeconds;
  }

  static fromProto({ code, message, retryDelay }) {
    return new Failure(CODES[code] ?? "INTERNAL", message, retryDelay ? parseFloat(retryDelay) : null);
  }
}

export async function get(route, signal) {
  const response = await call(route, { signal });
  return response.json().catch(() => {
    signal?.throwIfAborted();
    throw strangeAnswer(response);
  });
}

/** Yield each `TranslateResponse` to a `TranslateRequest`. */
export function translate(request, signal) {
  const headers = { "Content-Type": "application/json" };
  return runJob("translate", { headers, body: JSON.stringify(request), signal });
}

/** The same for a file, whose name tells its format. */
export async function* translateFile(file, request, signal) {
  // Otherwise a folder, or a file that has changed since it was chosen, would look like a network failure.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => Promise.reject(new Failure("UNREADABLE")));
  const body = new FormData();
  body.append("request", JSON.stringify(request));
  body.append("file", file);
  yield* runJob("translate/file", { body, signal });
}

async function* runJob(route, options) {
  const response = await call(route, { method: "POST", ...options });
  if (!response.headers.get("Content-Type")?.includes("ndjson")) throw strangeAnswer(response);
  try {
    for await (const line of linesOf(response.body)) {
      options.signal.throwIfAborted(); // lines that had already arrived
      const event = JSON.parse(line);
      if (event.failure) throw Failure.fromProto(event.failure);
      if (event.done) return;
      yield event.response;
    }
  } catch (error) {
    if (error instanceof Failure || options.signal.aborted) throw error;
  }
  throw new Failure("CUT_OFF"); // only `done` shows that a translation is whole
}

async function call(route, { headers = {}, ...options }) {
  if (token.value) headers.Authorization = `Bearer ${token.value}`;
  const response = await fetch(`v1/${route}`, { headers, cache: "no-store", ...options }).catch(() => {
    options.signal?.throwIfAborted();
    throw new Failure("UNREACHABLE");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw body?.failure ? Failure.fromProto(body.failure) : strangeAnswer(response);
}

function strangeAnswer({ status }) {
  const problem = status === 413 ? "it refused the request as too large" : "its answer is not one of Jethro’s";
  return new Failure("PROXY", `${problem} (HTTP status ${status})`);
}

async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield* lines;
  }
}
