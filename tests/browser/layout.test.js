/**
 * A client's view follows changes. After any joins, refusals, snapshots and changes of the schema,
 * it equals a plain rebuild, and shares with the view before it whatever has not changed.
 */

import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { Doc } from "../../packages/web/static/client/crdt/doc.js";
import { textOf } from "../../packages/web/static/client/crdt/doc-text.js";
import { Operation } from "../../packages/web/static/client/crdt/operation.js";
import { findPlace } from "../../packages/web/static/client/crdt/order.js";
import { BARE_RETRO, RETRO_KINDS } from "../../packages/web/static/client/retro/kinds.js";
import { readSchema } from "../../packages/web/static/client/retro/layer.js";
import { Client } from "../../packages/web/static/client/sync/client.js";
import { exceededLimit } from "../../packages/web/static/client/sync/limit-counts.js";
import { InvalidOperation, ops, perform, Replica } from "../../packages/web/static/dotboard.js";
import { CURSOR, dice, hear } from "./doubles.js";
import { plainPlace, plainView } from "./plain-view.js";

const [SEEDS, STEPS] = [Number(process.env.DOTBOARD_SEEDS ?? 20), 150];
const COLUMNS = ["start", "stop", "continue"];
const MAPS = ["entities", "deleted", "votes", "columns", "stickers", "groups", "actions", "trash"];

const ref = (...kinds) => ({ shape: { type: "ref", kinds }, default: null });
const notes = { shape: { type: "text", max_len: 1000 }, merge: "characters", default: "" };
const due = { shape: { type: "flag" } };
const withFields = (kind, fields) => ({ ...kind, fields: { ...kind.fields, ...fields } });

const FULL = {
  ...BARE_RETRO,
  kinds: {
    ...RETRO_KINDS,
    sticker: withFields(RETRO_KINDS.sticker, { notes }),
    comment: { fields: { on: ref("sticker", "group"), about: ref("sticker") } },
    step: {
      fields: {
        place: { shape: { type: "place", kinds: ["step", "sticker"], columns: true } },
        with: { shape: { type: "ref", kinds: ["step"], on_delete: "cascade" }, default: null },
      },
    },
    pin: {
      fields: { group: ref("group"), place: { shape: { type: "place" }, default: null } },
      inside: "group",
      votable: true,
    },
  },
  limits: [
    { n: 2, kind: "sticker", column: "stop" },
    { n: 1, kind: "sticker", per: ["user", "color"] },
    { n: 1, kind: "comment", per: ["on"] },
    { n: 1, kind: "step", column: "start" },
  ],
};
const { action: _, ...NO_ACTIONS } = FULL.kinds;
/** The others lack kinds, are no retro, or have a required field that hides each group. */
const SCHEMAS = [
  FULL,
  BARE_RETRO,
  { ...FULL, kinds: NO_ACTIONS, limits: [{ n: 1, kind: "pin", column: "start" }] },
  { ...FULL, kinds: { ...FULL.kinds, group: withFields(RETRO_KINDS.group, { due }) } },
];

/** A client, two other writers, and a server that passes deltas on in any order. */
class Run {
  client = new Client(null);
  schema = FULL;
  confirmed = [];
  underway = [];
  others = ["bo", "bo-2"].map((actor) => new Replica(actor, { schema: FULL }));

  constructor(seed) {
    this.roll = dice(seed);
    this.welcome(true);
  }

  pick = (items) => items[this.roll(items.length)];

  /** An operation on what a view shows. It may be invalid. */
  params(view) {
    const { pick, roll } = this;
    const all = [...view.entities.values(), ...view.deleted.values()];
    const one = (...kinds) => pick(all.filter(({ kind }) => kinds.includes(kind)))?.id ?? null;
    const place = () => [pick(COLUMNS), pick(["1", "1V", "2", "V", "V1", "z"])];
    return pick([
      () => ops.Create("sticker", { place: place(), group: pick([null, one("group")]) }),
      () => ops.Create("group", { place: place() }),
      () => ops.Create("action", {}),
      () => ops.Create("step", { place: pick([place(), [one("step", "sticker"), "V"]]) }),
      () => ops.Move(one("step"), [one("step"), place()[1]]),
      () => ops.Write(one("step"), pick([{ with: one("step") }, { place: place() }])),
      () => ops.Create("comment", { on: one("sticker", "group"), about: one("sticker") }),
      () => ops.Create("pin", { group: one("group"), place: pick([null, place()]) }),
      () => ops.Write(one("comment"), { on: one("sticker", "group") }),
      () => ops.Write(one("sticker", "action"), { text: pick(["a", "b"]) }),
      () => ops.Write(one("sticker"), { color: pick(["red", "blue"]), "x.size": roll(2) }),
      () => ops.Write(one("sticker", "pin"), { group: pick([null, one("group"), one("group")]) }),
      () => ops.Move(one("sticker", "pin"), place()),
      () => ops.Move(one("group"), place()),
      () => ops.Splice(one("sticker"), "notes", 0, roll(2), "x"),
      () => ops.Delete(pick(all)?.id),
      () => ops.Restore(pick([...view.deleted.keys()])),
      () => ops.Vote(one("sticker", "group", "pin")),
      () => ops.Unvote(pick([...view.votes.keys()])),
    ])();
  }

  step() {
    const roll = this.roll(40);
    if (roll < 12) unlessInvalid(() => this.client.do(this.params(this.client.view())));
    else if (roll < 21) this.writeElsewhere(this.pick(this.others));
    else if (roll < 29) this.confirm(this.underway.splice(this.roll(this.underway.length), 1));
    else if (roll < 38) this.answer(roll < 35);
    else {
      if (roll === 38) this.schema = this.pick([FULL, FULL, ...SCHEMAS]);
      this.welcome(roll === 39);
    }
  }

  writeElsewhere(other) {
    if (this.roll(2)) for (const delta of this.confirmed) other.apply(delta);
    unlessInvalid(() => this.underway.push(other.do(this.params(other.view())).delta));
  }

  confirm(deltas) {
    this.confirmed.push(...deltas);
    hear(this.client, ...deltas.map((delta) => ({ type: "delta", delta })), CURSOR);
  }

  answer(isAccepted) {
    Array.from(this.client.outgoing());
    const { dot, delta } = this.client.outbox.pending[0]?.operation ?? {};
    if (!dot) return;
    if (isAccepted) this.confirm([delta]);
    const refusal = { type: "refused", dot, reason: "forbidden", message: "no" };
    hear(this.client, isAccepted ? { type: "ack", dot } : refusal);
  }

  /** A snapshot may come from a backup, which lacks the last delta. */
  welcome(snapshot) {
    if (snapshot) this.confirmed.splice(-1, this.roll(2));
    const deltas = snapshot ? this.confirmed.map((delta) => ({ type: "delta", delta })) : [];
    const welcome = { type: "welcome", user: "ann", actors: [], snapshot, schema: this.schema };
    hear(this.client, welcome, ...deltas, CURSOR);
  }

  rebuilt() {
    const pending = this.client.outbox.pending.map(({ operation }) => operation.delta);
    return new Doc(readSchema(this.schema), structuredClone([...this.confirmed, ...pending]));
  }
}

function unlessInvalid(work) {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof InvalidOperation)) throw error;
  }
}

/** All that can be read from a view, by a name for each piece. */
function piecesOf(view, doc) {
  const pieces = new Map([["ranked", view.ranked()]]);
  for (const name of MAPS) {
    pieces.set(`the keys of ${name}`, [view[name].size, ...view[name].keys()].join());
    for (const key of view[name].keys()) pieces.set(`${name} ${key}`, view[name].get(key));
  }
  for (const id of [null, ...COLUMNS, ...doc.entities.keys()]) {
    pieces.set(`children ${id}`, view.children(id));
  }
  for (const id of doc.entities.keys()) {
    for (const kind of [undefined, "sticker"]) {
      pieces.set(`referring ${id} ${kind}`, view.referring(id, kind));
    }
  }
  return pieces;
}

function checkPlace(run, plain) {
  const item = run.pick(
    [...plain.entities.values()].filter((e) => e.place && (e.parent ?? e.column)),
  );
  if (!item) return;
  const beside = { [run.pick(["after", "before"])]: item.id };
  const found = findPlace(run.client.doc, item.parent ?? item.column, beside, "cy:1");
  assert.deepEqual(found, plainPlace(plain, beside, "cy:1"));
}

/** Gives the limit that a random operation would exceed, if any. */
function checkIndexes(run, rebuilt, plain) {
  const { doc } = run.client;
  const ids = [...rebuilt.entities.keys()];
  const target = run.pick(ids);
  const referrers = ids.filter((id) => rebuilt.targetsOf(id).includes(target));
  assert.deepEqual(doc.referrersOf(target), new Set(referrers));

  const clock = rebuilt.clock({ actor: "cy", counter: 1 });
  const delta = unlessInvalid(() => perform(rebuilt, run.params(plain), clock));
  if (!delta) return undefined;
  const limitIn = (doc) => exceededLimit(new Operation(delta), doc, (id) => `${id.length % 2}`);
  assert.deepEqual(limitIn(doc), limitIn(rebuilt));
  return limitIn(doc);
}

test("a doc's text follows its changes", () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const run = new Run(seed);
    for (let step = 0; step < STEPS; step++) {
      run.step();
      for (const doc of step % 5 === 4 ? [run.client.confirmed, run.client.doc] : []) {
        assert.deepEqual(JSON.parse(textOf(doc)), JSON.parse(JSON.stringify(doc)), `seed ${seed}`);
      }
    }
  }
});

test("the view equals a plain rebuild, stays a value, and keeps what has not changed", (t) => {
  const reached = new Set();
  for (let seed = 1; seed <= SEEDS; seed++) {
    // The client draws its actors from here, and ties go by them.
    const roll = dice(SEEDS + seed);
    t.mock.method(crypto, "getRandomValues", (bytes) => {
      bytes.set(bytes.map(() => roll(256)));
      return bytes;
    });
    const [run, unread] = [new Run(seed), []];
    let before = new Map();
    for (let step = 0; step < STEPS; step++) {
      const [isOneStep, schema] = [run.roll(3) > 0, run.schema];
      for (let left = isOneStep ? 1 : 4; left; left--) run.step();

      const [view, rebuilt] = [run.client.view(), run.rebuilt()];
      const plain = plainView(rebuilt);
      const where = `seed ${seed}, step ${step}`;
      assert.equal(run.client.doc.lamport, rebuilt.lamport, where);
      assert.deepEqual(run.client.doc.toJSON(), rebuilt.toJSON(), where);
      checkPlace(run, plain);
      if (checkIndexes(run, rebuilt, plain)) reached.add("a limit");
      if (run.roll(10) === 0) {
        // Nothing is read from this view until the end, so all its arrays are made late.
        unread.push([view, plain, rebuilt]);
        before = new Map();
        continue;
      }
      const pieces = piecesOf(view, rebuilt);
      assert.deepEqual(pieces, piecesOf(plain, rebuilt), where);
      for (const [name, piece] of isOneStep ? pieces : []) {
        if (piece === before.get(name) || !isDeepStrictEqual(piece, before.get(name))) continue;
        // A sticker's form is new whenever its entity is, even if the form lacks what changed.
        const isMadeOfEntities = /^(entities|deleted|referring|children \S+:)/.test(name);
        assert.ok(!isMadeOfEntities, `${where}: ${name} is equal, but another object`);
      }
      for (const name of isOneStep && schema === run.schema ? MAPS.slice(4) : []) {
        for (const [id, form] of view[name]) {
          const entity = `${name === "trash" ? "deleted" : "entities"} ${id}`;
          if (pieces.get(entity) !== before.get(entity)) continue;
          assert.equal(form, before.get(`${name} ${id}`), where);
        }
      }
      for (const [id, items] of isOneStep && schema === run.schema ? view.columns : []) {
        const last = before.get(`columns ${id}`);
        const hasSameItems =
          items.length === last?.length && items.every((x, at) => x === last[at]);
        assert.equal(items === last, hasSameItems, where);
      }
      before = pieces;
      if ([...view.groups.values()].some(({ stickers }) => stickers.length > 1))
        reached.add("members");
      if (view.children(null).some(({ kind }) => kind === "step")) reached.add("a cycle");
      if ([...view.deleted.values()].some(({ cascaded }) => cascaded)) reached.add("a cascade");
      if (run.client.outbox.rejections.length) reached.add("a refusal");
      if (schema !== run.schema) reached.add("a new schema");
    }
    for (const [view, plain, doc] of unread) {
      assert.deepEqual(piecesOf(view, doc), piecesOf(plain, doc), `seed ${seed}`);
    }
    t.mock.restoreAll();
  }
  const wanted = ["a cascade", "a cycle", "a limit", "a new schema", "a refusal", "members"];
  assert.deepEqual([...reached].sort(), wanted);
});
