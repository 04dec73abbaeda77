// Talks to `hil`. The token is in the path of this module, and so in that of each request.

import { redraw } from "./dom.js";

/** @typedef {Record<string, string | number | boolean>} Query */

/** What `hil` has refused, or why it could not be asked. */
export class Failure extends Error {
  /** @param {Problem[]} problems */
  constructor(problems) {
    super(problems[0]?.message);
    this.problems = problems;
  }

  /** @param {Rejection} rejection */
  static of({ diagnostics }) {
    return new Failure(diagnostics.filter((it) => it.severity === "error"));
  }
}

/** @param {string} path */
const url = (path) => new URL(`api/${path}`, import.meta.url);

/** Tells of each new status, and of a lost connection. */
const news = new EventTarget();

/**
 * Waits until the status shows a change, so that what came before cannot be taken for its result.
 * @param {number} version
 */
async function statusOf(version) {
  while (!live.isLost && (live.status?.version ?? 0) < version) {
    await new Promise((resolve) => news.addEventListener("status", resolve, { once: true }));
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const response = await fetch(url(path), options).catch(() => {
    throw new Failure([{ message: "hil does not answer", help: "start `hil workbench` again" }]);
  });
  if (response.ok && options?.method === "POST") await statusOf(Number(response.headers.get("hil-status-version")));
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  throw isJson ? Failure.of(await response.json()) : new Failure([{ message: await response.text() }]);
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function get(path, query = {}) {
  return request(`${path}?${new URLSearchParams(Object.entries(query).map(([name, it]) => [name, String(it)]))}`);
}

/**
 * @param {string} path
 * @param {unknown} body
 */
export function post(path, body = {}) {
  return request(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
}

/**
 * An answer that is fetched again when its revision changes, one request at a time.
 * @template T
 */
export class Resource {
  /** @type {T | undefined} It stays while a newer one is fetched. */
  value;
  /** @type {Failure | undefined} */
  failure;
  #path;
  #query = "";
  #version = "";
  #isBusy = false;

  /** @param {string} path */
  constructor(path) {
    this.#path = path;
  }

  /**
   * @param {unknown} revision
   * @param {Query} query
   */
  at(revision, query = {}) {
    const [asked, version] = [JSON.stringify(query), JSON.stringify([revision, query])];
    if (asked !== this.#query) [this.#query, this.value, this.failure] = [asked, undefined, undefined];
    if (version !== this.#version && !this.#isBusy) this.#fetch(version, query);
    return this;
  }

  /**
   * @param {string} version
   * @param {Query} query
   */
  async #fetch(version, query) {
    const asked = this.#query;
    this.#isBusy = true;
    const [value, failure] = await get(this.#path, query).then((it) => [it, undefined], (it) => [undefined, it]);
    this.#isBusy = false;
    if (asked === this.#query) [this.#version, this.value, this.failure] = [version, value, failure];
    else this.#version = "";
    redraw();
  }
}

/** @type {{status?: Status, isLost: boolean, failure?: Failure}} The failure is that of the last action. */
export const live = { isLost: false };

/**
 * Posts, and shows a failure above the status bar.
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<boolean>} Whether it has worked.
 */
export async function act(path, body) {
  live.failure = await post(path, body).then(() => undefined, (failure) => failure);
  redraw();
  return !live.failure;
}

/** `hil` takes the end of this stream for a closed page. */
export function follow() {
  const stream = new EventSource(url("status"));
  /** @param {Partial<typeof live>} change */
  const hear = (change) => {
    Object.assign(live, change);
    news.dispatchEvent(new Event("status"));
    redraw();
  };
  stream.addEventListener("message", ({ data }) => hear({ status: JSON.parse(data), isLost: false }));
  stream.addEventListener("error", () => hear({ isLost: true }));
  // A page that is left may be kept for the Back button, with its connections open.
  addEventListener("pagehide", () => stream.close(), { once: true });
}
