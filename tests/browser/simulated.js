/**
 * Gives the JavaScript core the events that `recording.py` took from the Python core, and requires
 * it to send and show the same: `node simulated.js CLIENT_FOLDER RUNS.json`.
 */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { Storage } from "./doubles.js";

const [folder, file] = process.argv.slice(2);
const { Core } = await import(pathToFileURL(`${folder}/core.js`));
const { Outbox } = await import(pathToFileURL(`${folder}/outbox.js`));
const { digestOf } = await import(pathToFileURL(`${folder}/tokens.js`));

const TOKEN = "token";
const LOGIN = digestOf(TOKEN);
const ACTOR_BYTES = 9;

/** The actors that the Python core drew in this event. Each is nine bytes in base64. */
let actors = [];
crypto.getRandomValues = (bytes) => {
  if (bytes.length === ACTOR_BYTES) {
    assert(actors.length, "JavaScript takes a new actor, and Python does not");
    bytes.set(Buffer.from(actors.shift(), "base64url"));
  }
  return bytes;
};

const ignore = () => {};

/** Each call of the Python core's, in JavaScript. `saves` holds the storage as it was at each. */
const CALLS = {
  start(tab, save) {
    tab.storage = new Storage(tab.saves.get(save));
    tab.shown = {};
    const outbox = new Outbox(tab.storage, "board");
    tab.core = new Core(outbox);
    const copy = outbox.copy(LOGIN);
    if (copy) tab.core.load(copy);
  },
  save(tab, save, withCopy) {
    if (withCopy) tab.core.save(LOGIN);
    tab.saves.set(save, [...tab.storage]);
  },
  hello({ core }) {
    const [{ resume, reads, snapshot }] = JSON.parse(core.hello({ token: TOKEN }));
    return { resume, reads, snapshot };
  },
  outgoing: ({ core }) => [...core.outgoing()].flatMap((frame) => JSON.parse(frame)),
  receive: ({ core }, messages) => void core.receive(JSON.stringify(messages)),
  disconnected: ({ core }) => void core.disconnected(),
  command: ({ core }, command) => void core.command(command).catch(ignore),
  ask: ({ core }, question) => void core.ask(question).catch(ignore),
  do: ({ core }, params, replacing) => void core.do(params, { replacing }),
  undo: ({ core }) => void core.takeBack("done"),
  redo: ({ core }) => void core.takeBack("undone"),
  dismiss: ({ core }, id) => void core.dismiss(id),
  set_editing({ core }, id) {
    core.editing = id;
  },
  set_caret({ core }, caret) {
    core.caret = caret;
  },
  set_presence({ core }, data) {
    core.shared = data === null ? null : JSON.stringify(data);
  },
};

function tablesOf({ ranked, referring, columns, ...tables }) {
  const ids = [...columns].map(([name, items]) => [name, items.map(({ id }) => id)]);
  return plain({ ...tables, columns: new Map(ids) });
}

function shows(core) {
  const { entities, votes } = core.local.state;
  return plain({
    mine: [...entities.keys(), ...votes.keys()].filter(core.owns).sort(),
    private: [...entities.keys()].filter(core.isPrivate).sort(),
    pending: [...core.local.pending.keys()],
    rejections: core.rejections,
    nextUndo: core.preview("done"),
    nextRedo: core.preview("undone"),
  });
}

/** As `plain` of recording.py gives it. In Python a sticker's kind is its type, and not a key. */
function plain(value) {
  if (typeof value === "string")
    return value.length > 200 ? value.replace(/🙂{100,}/u, "…") : value;
  if (Array.isArray(value)) return value.map(plain);
  if (value === null || typeof value !== "object") return value;
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  const omitted = "members" in value ? ["kind", "place", "created"] : value.op ? [] : ["kind"];
  const kept = entries.filter(([key]) => !omitted.includes(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, plain(item)]));
}

for (const { name, events } of JSON.parse(readFileSync(file, "utf8"))) {
  const [tabs, saves] = [new Map(), new Map()];
  for (const [at, event] of events.entries()) {
    if (!tabs.has(event.device)) tabs.set(event.device, { saves });
    const tab = tabs.get(event.device);
    let part = "sent";
    try {
      actors = event.actors;
      Date.now = () => at;
      assert.deepEqual(CALLS[event.call](tab, ...event.given) ?? null, event.sent);
      Object.assign(tab.shown, event.shown);
      if (!tab.core.standing.resume && !tab.shown.mine) continue;
      // A view is a value, so it needs another look only if either side has changed.
      const view = tab.core.local.view(tab.core.standing.settings);
      const isNews = view !== tab.view || Object.keys(event.shown).length > 0;
      const shown = { ...(isNews && tablesOf(view)), ...shows(tab.core) };
      tab.view = view;
      for (part in shown) assert.deepEqual(shown[part], tab.shown[part]);
    } catch (error) {
      console.log(`differs in ${part}: ${name}, event ${at}, ${event.call} of ${event.device}`);
      console.log(`+ JavaScript, - Python\n${String(error.stack).slice(0, 3000)}`);
      process.exit(1);
    }
  }
}
