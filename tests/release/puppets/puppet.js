/**
 * A program on release 0.1's JavaScript client, which does what tests/release/old_clients.py asks.
 *
 * Its arguments are a board's URL, a name, a file that stands in for `localStorage`, and the path
 * of dotboard.js. It uses only 0.1's public names.
 */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [url, name, file, source] = process.argv.slice(2);
const { connect, DotboardError, ops } = await import(pathToFileURL(source));

const stored = new Map(existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : []);
const outbox = {
  get length() {
    return stored.size;
  },
  key: (at) => [...stored.keys()][at],
  getItem: (key) => stored.get(key) ?? null,
  setItem: (key, value) => stored.set(key, value),
  removeItem: (key) => stored.delete(key),
};

function plain(_key, value) {
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set ? [...value] : (value ?? null);
}

function perform(board, pythonName, args, options) {
  const name = pythonName.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  if (name === "sources") return [source];
  if (name === "do") return board.do(ops[args[0]](...args.slice(1))).id;
  if (name === "undo" || name === "redo") return board[name]()?.id;
  if (name === "dismiss") return board.dismiss(board.rejections.find(({ id }) => id === args[0]));
  if (!(name in board)) throw new Error(`a board has no ${name}`);
  if (typeof board[name] !== "function") return board[name];
  return Object.keys(options).length ? board[name](...args, options) : board[name](...args);
}

const board = await connect(url, { name, outbox });
for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify({ result: await perform(board, ...JSON.parse(line)) }, plain));
  } catch (error) {
    if (!(error instanceof DotboardError)) throw error;
    console.log(JSON.stringify({ error: `${error.name}: ${error.reason ?? error.message}` }));
  }
}
board.close();
writeFileSync(file, JSON.stringify([...stored]));
process.exit();
