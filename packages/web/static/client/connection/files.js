/** Uploads and downloads. They go over HTTP, so that edits never queue behind a file. */

import { isFileId, isFileName } from "../crdt/checks.js";
import { Disconnected, InvalidOperation, Refused } from "../errors.js";
import { formatNumber } from "../values.js";

/** @import { FileInfo, SchemaData } from "../types.js" */
/** @import { Connection } from "./connection.js" */

/**
 * @param {Connection} connection @param {SchemaData} schema
 * @param {Blob | ArrayBuffer | ArrayBufferView} data @param {string} [name]
 * @returns {Promise<FileInfo>}
 */
export async function upload(connection, schema, data, name) {
  if (!(data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data))) {
    throw new InvalidOperation("upload takes a Blob, a File, an ArrayBuffer or a typed array");
  }
  const body = data instanceof Blob ? data : new Blob([/** @type {ArrayBuffer} */ (data)]);
  name ??= /** @type {File} */ (body).name ?? "file";
  if (!name || !isFileName(name)) {
    const message = "a file's name must have 1 to 255 characters, and no control character";
    throw new Refused("invalid_shape", message);
  }
  const sizes = Object.values(schema.kinds)
    .flatMap(({ fields }) => Object.values(fields))
    .map(({ shape }) => (shape.type === "set" ? shape.shape : shape))
    .flatMap((shape) => (shape.type === "file" ? [shape.max_bytes] : []));
  if (sizes.length && body.size > Math.max(...sizes)) {
    const most = formatNumber(Math.max(...sizes));
    throw new Refused("too_large", `a file may be ${most} bytes at most on this board`);
  }
  const headers = { "Dotboard-File-Name": encodeURIComponent(name) };
  const answer = await request(connection, "", { method: "POST", headers, body });
  return Object.freeze(JSON.parse(await answer.text()));
}

/**
 * The Blob has the type that the server has sent, which is the file's own only for a raster image.
 * So an object URL of an SVG or an HTML file runs no script in the page's origin.
 * @param {Connection} connection @param {FileInfo} file
 */
export async function download(connection, file) {
  if (file?.id === null) {
    throw new Refused("unknown_file", "this board has the file's description, but not its bytes");
  }
  if (!isFileId(file?.id)) throw new InvalidOperation("download takes a file field's value");
  return request(connection, `/${file.id}`, {});
}

/** @param {Connection} connection @param {string} path @param {RequestInit} init */
async function request(connection, path, init) {
  const url = `${connection.url.replace(/^ws/, "http")}/files${path}`;
  /** @param {RequestCredentials} credentials */
  async function send(credentials) {
    const [headers, token] = [new Headers(init.headers), await connection.freshToken()];
    if (token) headers.set("Dotboard-Token", token);
    headers.set("Dotboard-Secret", connection.login.secret);
    // A redirect could carry the secret to another origin.
    const response = await fetch(url, { ...init, headers, credentials, redirect: "error" });
    return { status: response.status, body: await response.blob() };
  }
  // As on a WebSocket, a login by cookie must reach another origin. A server that lets in every
  // origin takes no cookies, so a login by token sends none there.
  const { status, body } = await send(connection.login.token ? "same-origin" : "include").catch(
    () => {
      throw new Disconnected("unavailable", "the file's transfer failed");
    },
  );
  if (status < 300) return body;
  const {
    reason = status === 413 ? "too_large" : "unavailable",
    message = `the server answered HTTP ${status}`,
  } = await new Response(body).json().catch(() => ({}));
  throw new (reason === "unavailable" ? Disconnected : Refused)(reason, message);
}
