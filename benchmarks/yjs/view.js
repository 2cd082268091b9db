/**
 * What a write and a view cost in the JavaScript client, beside Yjs: `make bench-js`.
 * docs/performance.md says what each row times. This prints its table.
 */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import * as Y from "yjs";
import { clients } from "../../packages/web/static/client/board.js";
import { connect, ops, Replica } from "../../packages/web/static/dotboard.js";
import { ADDRESS, CURSOR, dice, Socket, Storage, sockets } from "../../tests/browser/doubles.js";

const SIZES = [5000, 50_000];
const COLUMNS = ["start", "stop", "continue"];
const [WARM_UP, TIMED] = [4000, 4000];
const TARGET = { row: "write and view", most_us: 500, most_growth: 2 };

const fields = {
  place: { shape: { type: "place" } },
  at: { shape: { type: "point" }, default: [0, 0] },
  text: { shape: { type: "text", max_len: 500 }, default: "" },
};
const limits = [{ n: 100_000, kind: "shape", column: "stop" }];
const schema = { version: 1, name: "canvas", kinds: { shape: { fields } }, limits };

const roll = dice(1);
const pick = (items) => items[roll(items.length)];
const point = () => [roll(5000), roll(5000)];
const shapeAt = (index) => ({
  place: [COLUMNS[index % 3], `${String(index).padStart(6, "0")}V`],
  at: point(),
  text: `Shape number ${index}`,
});

function cpuUs() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/**
 * The mean CPU time of `work` in microseconds, with the garbage collector's and the compiler's.
 * `afterwards` is given each result, and is not timed.
 */
async function cost(work, { times = TIMED, warmUp = WARM_UP, afterwards } = {}) {
  let total = 0;
  for (let done = -warmUp; done < times; done++) {
    const start = cpuUs();
    const result = await work();
    if (done >= 0) total += cpuUs() - start;
    afterwards?.(result);
  }
  return total / times;
}

const once = (work) => cost(work, { times: 1, warmUp: 0 });

/** Move a random shape, and read it in the next view. */
function write(holder, ids) {
  const [id, at] = [pick(ids), point()];
  const change = holder.do(ops.Write(id, { at }));
  const shape = holder.view().entities.get(id);
  assert.equal(shape.values.at[0], at[0]);
  return { change, shape };
}

function filled(size) {
  const replica = new Replica("maker", { schema });
  const create = (_, index) => replica.do(ops.Create("shape", shapeAt(index))).id;
  return { replica, ids: Array.from({ length: size }, create) };
}

async function onReplica(size) {
  const { replica, ids } = filled(size);
  return {
    "first view": await once(() => replica.view()),
    "write and view": await cost(() => JSON.stringify(write(replica, ids).change.delta)),
    "the same, and the changed column's array": await cost(() => {
      const { change, shape } = write(replica, ids);
      return [JSON.stringify(change.delta), replica.view().columns.get(shape.column)];
    }),
    "place after an item, move and view": await cost(() => {
      const { id: after, column } = replica.view().entities.get(pick(ids));
      return JSON.stringify(replica.do(ops.Move(pick(ids), replica.place(column, { after }))).delta);
    }),
  };
}

/** The socket is a stand-in that answers at once, and the storage is in memory. */
async function onBoard(size) {
  const { replica: other, ids } = filled(size);
  const connecting = connect(ADDRESS, { outbox: new Storage(), WebSocket: Socket });
  const [socket] = sockets;
  socket.welcome({ schema, deltas: [other.state] });
  const board = await connecting;
  const client = clients.get(board);
  const remote = Array.from({ length: WARM_UP + TIMED }, () => {
    const id = pick(ids);
    return { id, delta: other.do(ops.Write(id, { at: point() })).delta };
  });
  const send = async () => {
    const { change } = write(board, ids);
    await null; // the client sends in a microtask
    assert.ok(socket.frames.pop().includes(change.id));
    return change;
  };
  const accept = ({ id, delta }) => {
    socket.say({ type: "delta", delta }, CURSOR, { type: "ack", dot: id });
    board.view();
    client.outbox.removeAccepted(); // as the timer that stores the copy would, which never runs here
  };
  const refuse = ({ id }) => {
    socket.say({ type: "refused", dot: id, reason: "forbidden", message: "" });
    board.view();
    board.dismiss(board.rejections[0]);
  };
  const rows = {
    "first view": await once(() => board.view()),
    "write and view": await cost(send, { afterwards: accept }),
    "the same, its acknowledgement and a view": await cost(async () => accept(await send())),
    "the same, its refusal and a view": await cost(async () => refuse(await send())),
    "somebody else's write and view": await cost(() => {
      const { id, delta } = remote.pop();
      socket.say({ type: "delta", delta }, CURSOR);
      return board.view().entities.get(id);
    }),
    "`can` move into a column with a limit": await cost(() =>
      assert.ok(board.can(ops.Move(pick(ids), board.place("stop")))),
    ),
    "storing the copy": await cost(() => client.save("login"), { times: 2, warmUp: 1 }),
  };
  assert.equal(board.pending, 0);
  board.close();
  return rows;
}

/** Each shape is a Y.Map. An observer keeps a plain Map of plain objects, which it changes in place. */
async function onYjs(size) {
  const [doc, other, view, updates] = [new Y.Doc(), new Y.Doc(), new Map(), []];
  const shapes = doc.getMap("shapes");
  const ids = Array.from({ length: size }, (_, index) => `maker:${index + 1}`);
  doc.transact(() => {
    for (const [at, id] of ids.entries()) shapes.set(id, new Y.Map(Object.entries(shapeAt(at))));
  });
  Y.applyUpdate(other, Y.encodeStateAsUpdate(doc));
  other.on("update", (update) => updates.push(update));
  const remote = Array.from({ length: WARM_UP + TIMED }, () => {
    const id = pick(ids);
    other.getMap("shapes").get(id).set("at", point());
    return { id, update: updates.pop() };
  }).reverse();
  shapes.observeDeep((events) => {
    for (const { path, target } of events) view.set(path[0], target.toJSON());
  });
  const rows = {
    "first view": await once(() => {
      for (const [id, shape] of shapes) view.set(id, shape.toJSON());
    }),
    "somebody else's write and view": await cost(() => {
      const { id, update } = remote.pop();
      Y.applyUpdate(doc, update);
      return view.get(id);
    }),
  };
  doc.on("update", () => {}); // Yjs encodes an update only for a listener
  const write = () => {
    const [id, at] = [pick(ids), point()];
    shapes.get(id).set("at", at);
    assert.equal(view.get(id).at[0], at[0]);
  };
  rows["write and view"] = await cost(write);
  const copied = () => [write(), new Map(view)];
  rows["the same, with the view copied"] = await cost(copied, { times: 100, warmUp: 10 });
  return rows;
}

const SUBJECTS = { Replica: onReplica, Board: onBoard, Yjs: onYjs };

/** Each subject and size has a process of its own, so that no other's heap is collected in it. */
function measure(subject, size) {
  const args = [fileURLToPath(import.meta.url), `--subject=${subject}`, `--size=${size}`];
  return Object.entries(JSON.parse(execFileSync(process.execPath, args)));
}

const median = (numbers) => numbers.sort((left, right) => left - right)[numbers.length >> 1];

function report(rounds) {
  /** By subject and row, the times of each size. */
  const samples = new Map();
  for (let round = 0; round < rounds; round++) {
    for (const subject of Object.keys(SUBJECTS)) {
      for (const [at, size] of SIZES.entries()) {
        for (const [row, time] of measure(subject, size)) {
          const name = `${subject} | ${row}`;
          if (!samples.has(name)) samples.set(name, [[], []]);
          samples.get(name)[at].push(time);
        }
      }
    }
  }
  const shown = (number) => Math.round(number).toLocaleString("en");
  console.log(`| On | CPU time (µs) | ${SIZES.map(shown).join(" | ")} | Growth |`);
  console.log("| --- | --- | ---: | ---: | ---: |");
  for (const [name, times] of samples) {
    const [small, large] = times.map(median);
    console.log(`| ${name} | ${shown(small)} | ${shown(large)} | ${(large / small).toFixed(2)}× |`);
  }
  for (const subject of ["Replica", "Board"]) {
    const [small, large] = samples.get(`${subject} | ${TARGET.row}`).map(median);
    if (small < TARGET.most_us && large <= small * TARGET.most_growth) continue;
    console.error(`a ${TARGET.row} on a ${subject} misses its target`);
    process.exitCode = 1;
  }
}

const text = { type: "string" };
const { values } = parseArgs({ options: { subject: text, size: text, rounds: text } });
const { subject, size, rounds = 3 } = values;
if (subject) console.log(JSON.stringify(await SUBJECTS[subject](Number(size))));
else report(Number(rounds));
