/**
 * Gives the JavaScript client the events that `recording.py` took from the Python client, and requires
 * it to send and show the same: `node replay.js CLIENT_FOLDER RUNS.json`.
 */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { Storage } from "./doubles.js";

const [folder, file] = process.argv.slice(2);
const { Client } = await import(pathToFileURL(`${folder}/sync/client.js`));
const { OutboxStore } = await import(pathToFileURL(`${folder}/storage/outbox-store.js`));
const { digestOf } = await import(pathToFileURL(`${folder}/tokens.js`));

const TOKEN = "token";
const LOGIN = digestOf(TOKEN);
const ACTOR_BYTES = 9;

/** The actors that the Python client drew in this event. Each is nine bytes in base64. */
let actors = [];
crypto.getRandomValues = (bytes) => {
  if (bytes.length === ACTOR_BYTES) {
    assert(actors.length, "JavaScript takes a new actor, and Python does not");
    bytes.set(Buffer.from(actors.shift(), "base64url"));
  }
  return bytes;
};

const ignore = () => {};

/** Each call of the Python client's, in JavaScript. `saves` holds the storage as it was at each. */
const CALLS = {
  start(tab, save) {
    tab.storage = new Storage(tab.saves.get(save));
    tab.shown = {};
    const store = new OutboxStore(tab.storage, "board");
    tab.client = new Client(store, store.copy(LOGIN));
  },
  save(tab, save, withCopy) {
    if (withCopy) tab.client.save(LOGIN);
    tab.saves.set(save, [...tab.storage]);
  },
  hello({ client }) {
    const [{ resume, reads, snapshot }] = JSON.parse(client.hello({ token: TOKEN }));
    return { resume, reads, snapshot };
  },
  outgoing: ({ client }) => [...client.outgoing()].flatMap((frame) => JSON.parse(frame)),
  receive: ({ client }, messages) => void client.receive(JSON.stringify(messages)),
  disconnected: ({ client }) => void client.disconnected(),
  command: ({ client }, command) => void client.command(command).catch(ignore),
  ask: ({ client }, question) => void client.ask(question).catch(ignore),
  do: ({ client }, params, replacing) => void client.do(params, { replacing }),
  transaction(tab, hasRaised, inside) {
    const [givenUp, later] = [new Error("given up"), actors];
    try {
      tab.client.transaction(() => {
        for (const event of inside) play(tab, event);
        if (hasRaised) throw givenUp;
      });
    } catch (error) {
      if (error !== givenUp) throw error;
    }
    actors = later;
  },
  begin_undo_step(tab) {
    tab.endUndoStep = tab.client.beginUndoStep();
  },
  end_undo_step: (tab) => tab.endUndoStep(),
  undo: ({ client }) => void client.takeBack("done"),
  redo: ({ client }) => void client.takeBack("undone"),
  dismiss: ({ client }, id) => void client.dismiss(id),
  set_editing({ client }, id) {
    client.presence.entity = id;
  },
  set_caret({ client }, caret) {
    client.presence.caret = caret;
  },
  set_presence({ client }, data) {
    client.presence.data = data === null ? null : JSON.stringify(data);
  },
};

function tablesOf({ ranked, referring, children, columns, ...tables }) {
  const ids = [...columns].map(([name, items]) => [name, items.map(({ id }) => id)]);
  return plain({ ...tables, columns: new Map(ids) });
}

function shows(client) {
  const { entities, votes } = client.doc;
  return plain({
    mine: [...entities.keys(), ...votes.keys()].filter(client.owns).sort(),
    private: [...entities.keys()].filter(client.isHidden).sort(),
    pending: client.outbox.pending.map(({ operation }) => operation.dot),
    rejections: new Map(client.outbox.rejections.map(({ signed, ...one }) => [one.id, one])),
    nextUndo: client.preview("done"),
    nextRedo: client.preview("undone"),
  });
}

/** As `plain` of recording.py gives it. In Python a sticker's kind is its type, and not a key. */
function plain(value) {
  if (typeof value === "string")
    return value.length > 200 ? value.replace(/🙂{100,}/u, "…") : value;
  if (Array.isArray(value)) return value.map(plain);
  if (value === null || typeof value !== "object") return value;
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  const isEntity = "members" in value && "variants" in value;
  const omitted = isEntity ? ["kind", "place", "created", "cascaded"] : value.op ? [] : ["kind"];
  const kept = entries.filter(([key]) => !omitted.includes(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, plain(item)]));
}

/** What is being compared. */
let part;

function play(tab, event) {
  actors = event.actors;
  part = "sent";
  assert.deepEqual(CALLS[event.call](tab, ...event.given) ?? null, event.sent);
  Object.assign(tab.shown, event.shown);
  if (!tab.client.metadata.resume && !tab.shown.mine) return;
  // A view is a value, so it needs another look only if either side has changed.
  const view = tab.client.view();
  const isNews = view !== tab.view || Object.keys(event.shown).length > 0;
  const shown = { ...(isNews && tablesOf(view)), ...shows(tab.client) };
  tab.view = view;
  for (part in shown) assert.deepEqual(shown[part], tab.shown[part]);
}

for (const { name, events } of JSON.parse(readFileSync(file, "utf8"))) {
  const [tabs, saves] = [new Map(), new Map()];
  for (const [at, event] of events.entries()) {
    if (!tabs.has(event.device)) tabs.set(event.device, { saves });
    try {
      Date.now = () => at;
      play(tabs.get(event.device), event);
    } catch (error) {
      console.log(`differs in ${part}: ${name}, event ${at}, ${event.call} of ${event.device}`);
      console.log(`+ JavaScript, - Python\n${String(error.stack).slice(0, 3000)}`);
      process.exit(1);
    }
  }
}
