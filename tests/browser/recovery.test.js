/** A restored backup gets a browser's work back, whatever befalls its tabs and its storage. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Doc } from "../../packages/web/static/client/crdt/doc.js";
import { BARE_RETRO } from "../../packages/web/static/client/retro/kinds.js";
import { readSchema } from "../../packages/web/static/client/retro/layer.js";
import { OutboxStore } from "../../packages/web/static/client/storage/outbox-store.js";
import { Client } from "../../packages/web/static/client/sync/client.js";
import { inSendingOrder, lostOperations } from "../../packages/web/static/client/sync/recovery.js";
import { digestOf } from "../../packages/web/static/client/tokens.js";
import { ops, Replica } from "../../packages/web/static/dotboard.js";
import { hear, Storage } from "./doubles.js";

const LOGIN = digestOf("token");
const WORK = ["First, reworded", "Second"];

const cursor = (seq) => ({ type: "cursor", resume: [seq, "0123456789abcdef"] });
const sent = (tab) => [...tab.outgoing()].flatMap((frame) => JSON.parse(frame));
const texts = (tab) => [...tab.view().actions.values()].map(({ text }) => text).sort();

function openTab(storage) {
  const store = new OutboxStore(storage, "board");
  return new Client(store, store.copy(LOGIN));
}

/** The server's log has one entry, and no content. It tells a tab that is further of the loss. */
function greet(tab) {
  const [{ resume }] = JSON.parse(tab.hello({ token: "token" }));
  const history_lost = resume?.[0] > 1;
  const welcome = { user: "ann", actors: [], snapshot: true, history_lost, schema: BARE_RETRO };
  hear(tab, { type: "welcome", ...welcome }, { type: "role", role: "owner" });
}

function connect(tab) {
  greet(tab);
  hear(tab, cursor(1));
  return tab;
}

/** The server accepts the work, and then the connection ends. Gives the first action's id. */
function work(tab) {
  const [{ id }] = ["First", "Second"].map((text) => tab.do(ops.CreateAction(text)));
  tab.do(ops.EditText(id, "First, reworded"));
  for (const [at, { dot, delta }] of sent(tab).entries()) {
    hear(tab, { type: "delta", delta }, cursor(at + 2), { type: "ack", dot });
  }
  tab.save(LOGIN);
  tab.disconnected();
  return id;
}

/** What another user sees once the restored server has taken all that the tab sends. */
function shownBy(tab) {
  const other = connect(new Client(null));
  hear(other, ...sent(tab).map(({ delta }) => ({ type: "delta", delta })), cursor(9));
  return texts(other);
}

test("lost work goes out before the pending work that was built on it", () => {
  const tab = connect(openTab(new Storage()));
  const pending = tab.do(ops.SetDone(work(tab), true)).id;

  greet(tab);
  assert.deepEqual(sent(tab), []);
  hear(tab, cursor(1));

  const dots = sent(tab).map(({ dot }) => dot);
  assert.deepEqual([dots.length, dots.at(-1), texts(tab)], [4, pending, WORK]);
});

test("a crash after any write to the storage loses nothing", () => {
  const storage = new Storage();
  const tab = connect(openTab(storage));
  work(tab);
  const crashes = [];
  for (const name of ["setItem", "removeItem"]) {
    const write = storage[name].bind(storage);
    storage[name] = (...given) => {
      write(...given);
      crashes.push(new Storage(storage));
    };
  }

  greet(tab);
  tab.save(LOGIN);
  hear(tab, cursor(1));
  tab.save(LOGIN);

  assert.ok(crashes.length > 3);
  for (const left of crashes) assert.deepEqual(shownBy(connect(openTab(left))), WORK);
});

test("a tab that slept through the work sends it from the copy of a tab that has closed", () => {
  const storage = new Storage();
  const asleep = connect(openTab(storage));
  asleep.save(LOGIN);
  asleep.disconnected();
  work(connect(openTab(storage)));

  asleep.save(LOGIN);

  assert.deepEqual(shownBy(connect(asleep)), WORK);
});

test("two tabs send the same operations, so that the server applies them once", () => {
  const storage = new Storage();
  const first = connect(openTab(storage));
  work(first);
  const second = openTab(storage);

  const [one, other] = [first, second].map((tab) => sent(connect(tab)));

  assert.deepEqual([one.length, one], [3, other]);
});

test("what a full storage cannot take is sent all the same, and counts as not stored", () => {
  const storage = new Storage();
  const tab = connect(openTab(storage));
  work(tab);
  storage.room = 0;

  connect(tab);

  assert.deepEqual([tab.notInStore().length, shownBy(tab)], [3, WORK]);
});

test("lost changes to a counter and a set come back one by one", () => {
  const fields = {
    likes: { shape: { type: "counter" } },
    team: { shape: { type: "set", shape: { type: "user" } } },
  };
  const schema = { kinds: { card: { fields } } };
  const ann = new Replica("ann", { schema });
  const { id } = ann.do(ops.Create("card", { likes: 1, team: ["bob"] }));
  const docOf = () => new Doc(readSchema(schema), [ann.state]);
  const backup = docOf();
  ann.do(ops.Together([ops.Increment(id, "likes", 2), ops.Remove(id, "team", "bob")]));
  ann.do(ops.Together([ops.Increment(id, "likes", 4), ops.Add(id, "team", "cy")]));

  const lost = inSendingOrder(lostOperations(docOf(), backup, ["ann"], []), backup);

  // A copy holds no removed item, so the removal names only the add.
  assert.deepEqual(
    lost.map((operation) => operation.params(backup)),
    [
      ops.Together([ops.Increment(id, "likes", 2), ops.Remove(id, "team", null)]),
      ops.Together([ops.Increment(id, "likes", 4), ops.Add(id, "team", "cy")]),
    ],
  );
});
