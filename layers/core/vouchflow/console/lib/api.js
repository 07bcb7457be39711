// The HTTP API, and the token that signs in to it.

import { ROOT } from "../boot.js";

const TOKEN = "vouchflow.token";
const THROTTLED_RETRIES = 2;

export const session = Object.assign(new EventTarget(), {
  token: () => sessionStorage.getItem(TOKEN),
  /** @param {string} token */
  begin: (token) => sessionStorage.setItem(TOKEN, token),
  end: () => sessionStorage.removeItem(TOKEN),
});

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came. @param {Failure & {details?: any}} error */
  constructor(status, { code, message, details }, requestId = "") {
    super(message);
    this.status = status;
    this.code = code;
    this.requestId = requestId;
    /** @type {Problem[]} */
    this.problems = Array.isArray(details) ? details : [];
    this.retryAfterMs = Number(details?.retryAfterSeconds ?? 0) * 1000;
  }

  get isTransient() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** Parses JSON without rounding an integer too long for a double, such as an account number. @param {string} text */
export function parseJson(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, context) =>
    typeof value === "number" && /^-?\d{16,}$/.test(context?.source ?? "") && !Number.isSafeInteger(value)
      ? JSON.rawJSON(context?.source ?? "")
      : value,
  );
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {Record<string, unknown>} query Empty values are left out. */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** @param {string} url From the deployment's root, or absolute. @param {RequestInit} init */
async function send(url, init) {
  try {
    const response = await fetch(new URL(url.replace(/^\//, ""), ROOT), init);
    return { response, text: await response.text() };
  } catch (error) {
    if (init.signal?.aborted) throw error;
    throw new ApiError(0, { code: "network_error", message: "The server could not be reached." });
  }
}

/** @param {{response: Response, text: string}} reply */
function failure({ response, text }) {
  // A gateway or S3 in front of the API answers in a shape of its own.
  const isOurs = response.headers.has("x-request-id") && text.startsWith("{");
  const error = isOurs ? JSON.parse(text).error : null;
  const fallback = { code: "http_error", message: `The server answered ${response.status}.` };
  return new ApiError(response.status, error ?? fallback, response.headers.get("x-request-id") ?? "");
}

/** @param {string} method @param {string} path @param {RequestOptions} options The whole reply, with `meta`. */
export async function request(method, path, { body, query = {}, headers, signal } = {}) {
  const init = {
    method,
    signal,
    body: JSON.stringify(body),
    headers: {
      authorization: `Bearer ${session.token()}`,
      ...(body === undefined ? {} : { "content-type": "application/json" }),
      ...headers,
    },
  };
  const url = `api/v1${path}${queryString(query)}`;
  let reply = await send(url, init);
  // API Gateway answers 503 for a throttled Lambda, which passes in a moment.
  for (
    let retry = 1;
    method === "GET" && reply.response.status === 503 && retry <= THROTTLED_RETRIES;
    retry++
  ) {
    await sleep(retry * 500);
    reply = await send(url, init);
  }
  if (reply.response.status === 401) session.dispatchEvent(new Event("refused"));
  if (!reply.response.ok) throw failure(reply);
  const value = reply.text ? parseJson(reply.text) : {};
  // S3 serves a large output bare, without the API's envelope.
  return reply.response.redirected ? { data: value } : value;
}

/** @param {string} method */
const verb =
  (method) => /** @param {string} path @param {RequestOptions} [options] */ async (path, options) =>
    (await request(method, path, options)).data;

export const api = { get: verb("GET"), post: verb("POST"), put: verb("PUT"), delete: verb("DELETE") };

/** Reads an `outputUrl` or `inputUrl`. @param {string} url @param {AbortSignal} [signal] */
export const readBody = (url, signal) => api.get(url.replace(/^.*?\/api\/v1/, ""), { signal });

/** @param {File} file @returns {Promise<string>} The file's id. */
export async function upload(file) {
  // Browsers know no type for Markdown and the like, and Windows calls a CSV file an Excel sheet.
  const contentType = /\.csv$/i.test(file.name) ? "text/csv" : file.type || "text/plain";
  const { id, uploadUrl } = await api.post("/files", {
    body: { name: file.name, contentType, size: file.size },
  });
  const reply = await send(uploadUrl, {
    method: "PUT",
    body: file,
    headers: { "content-type": contentType },
  });
  if (!reply.response.ok) throw failure(reply);
  return id;
}
