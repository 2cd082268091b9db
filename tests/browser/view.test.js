/** What a program can do with a view, and how much of the board a write has to read. */

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { clients } from "../../packages/web/static/client/board.js";
import { Doc } from "../../packages/web/static/client/crdt/doc.js";
import { BARE_RETRO } from "../../packages/web/static/client/retro/kinds.js";
import { connect, ops, Replica } from "../../packages/web/static/dotboard.js";
import { ADDRESS, CURSOR, Socket, Storage, sockets } from "./doubles.js";

const on = { shape: { type: "ref", kinds: ["sticker"] } };
const schema = {
  ...BARE_RETRO,
  kinds: { ...BARE_RETRO.kinds, comment: { fields: { on } }, reaction: { fields: { on } } },
  limits: [{ n: 1000, kind: "sticker", column: "stop" }],
};

/** A connected board with stickers by somebody else, in the column "stop". */
async function boardWith(t, stickers) {
  const bo = new Replica("bo", { schema });
  const create = () => bo.do(ops.CreateSticker("Slow", bo.place("stop"))).id;
  const ids = Array.from({ length: stickers }, create);
  const connecting = connect(ADDRESS, { outbox: new Storage(), WebSocket: Socket });
  const socket = sockets.at(-1);
  socket.welcome({ schema, deltas: [bo.state] });
  const board = await connecting;
  t.after(() => board.close());
  return { board, socket, bo, ids };
}

test("a view's mappings read as Maps do, and refuse to be changed or cloned", async (t) => {
  const { board, ids } = await boardWith(t, 2);
  const { stickers, columns } = board.view();
  const [copy, visited] = [new Map(stickers), []];
  stickers.forEach((sticker, id, map) => {
    visited.push([id, sticker, map === stickers]);
  });

  assert.ok(stickers instanceof Map);
  assert.deepEqual([...stickers.entries()], [...copy]);
  assert.deepEqual(
    visited,
    ids.map((id) => [id, copy.get(id), true]),
  );
  assert.deepEqual([stickers.has(""), stickers.get(undefined)], [false, undefined]);
  assert.deepEqual(Object.keys(Object.fromEntries(columns)), ["start", "stop", "continue"]);
  for (const change of ["set", "delete", "clear"]) {
    assert.throws(() => stickers[change](ids[0]), /read-only/);
  }
  assert.throws(() => structuredClone(stickers), /new Map\(map\)/);
  assert.deepEqual(structuredClone(copy), copy);
});

test("a write leaves the other columns, maps and referrers the same objects", async (t) => {
  const { board, ids } = await boardWith(t, 2);
  const [id, other] = ids;
  board.do(ops.Create("comment", { on: id }));
  const parts = (view) => [
    ...[view.columns, view.columns.get("start"), view.ranked(), view.stickers, view.votes],
    ...[view.referring(id, "comment"), view.referring(other), view.referring(id), view.entities],
  ];
  const before = parts(board.view());

  board.do(ops.Create("reaction", { on: id }));

  assert.deepEqual(
    parts(board.view()).map((part, at) => part === before[at]),
    [true, true, true, true, true, true, true, false, false],
  );
});

test("a program may sort what `referring` and `ranked` give, and harms no later call", async (t) => {
  const { board, ids } = await boardWith(t, 2);
  const comments = [1, 2].map(() => board.do(ops.Create("comment", { on: ids[0] })).id);
  const view = board.view();

  view.referring(ids[0]).reverse();
  view.referring(ids[1]).push("anything");
  view.ranked().pop();

  const found = [view.referring(ids[0]), view.referring(ids[1]), view.ranked()];
  assert.deepEqual(
    found.map((items) => items.map(({ id }) => id)),
    [comments, [], ids],
  );
});

test("writing, placing, asking, hearing and being refused never walk the board", async (t) => {
  const { board, socket, bo, ids } = await boardWith(t, 500);
  const round = (id) => {
    const move = ops.Move(id, board.place("start"));
    assert.ok(board.can(ops.CreateSticker("New", board.place("stop", { after: id }))));
    const { id: dot } = board.do(move);
    assert.equal(board.view().stickers.get(id).column, "start");
    socket.say({ type: "delta", delta: bo.do(ops.EditText(id, "Bo's")).delta }, CURSOR);
    socket.say({ type: "refused", dot, reason: "forbidden", message: "no" });
    const { column, text } = board.view().stickers.get(id);
    assert.deepEqual([column, text], ["stop", "Bo's"]);
  };
  round(ids[0]);
  const reads = t.mock.method(Doc.prototype, "read");
  let walks = 0;
  const { doc, confirmed } = clients.get(board);
  for (const table of [doc.entities, doc.cells, confirmed.entities, confirmed.cells]) {
    for (const name of ["keys", "values", "entries", Symbol.iterator]) {
      table[name] = () => {
        walks++;
        return Map.prototype[name].call(table);
      };
    }
  }

  round(ids[250]);

  assert.ok(reads.mock.callCount() > 0 && reads.mock.callCount() < 50);
  assert.equal(walks, 0);
});

/** React is a dependency of the example only. */
function react() {
  const require = createRequire(new URL("../../examples/react_app/", import.meta.url));
  try {
    return { ...require("react"), ...require("react-dom/client") };
  } catch (error) {
    if (error.code !== "MODULE_NOT_FOUND") throw error;
  }
}

const skip = !react() && "no React: run `npm install` in examples/react_app";

test("in React's strict mode, the hook renders only when referrers change", { skip }, async (t) => {
  const { StrictMode, act, createElement, createRoot, useCallback, useSyncExternalStore } = react();
  const { board, ids } = await boardWith(t, 2);
  const rendered = [];
  function Comments() {
    const subscribe = useCallback((notify) => board.subscribe(notify), []);
    const read = () => board.view().referring(ids[0], "comment");
    rendered.push(useSyncExternalStore(subscribe, read).length);
    return null;
  }
  // The component draws nothing, so this is all that React needs of a page.
  const element = { nodeType: 1, tagName: "DIV", ownerDocument: null, addEventListener() {} };
  globalThis.window = { HTMLIFrameElement: class {}, document: {} };
  globalThis.IS_REACT_ACT_ENVIRONMENT = true;
  const [root, errors] = [createRoot(element), t.mock.method(console, "error")];

  await act(async () => root.render(createElement(StrictMode, null, createElement(Comments))));
  await act(async () => board.do(ops.Create("comment", { on: ids[0] })));
  await act(async () => board.do(ops.Create("comment", { on: ids[1] })));
  await act(async () => board.do(ops.EditText(ids[0], "Fast")));
  await act(async () => root.unmount());

  assert.deepEqual(rendered, [0, 0, 1, 1]); // strict mode renders everything twice
  assert.equal(errors.mock.callCount(), 0);
});
