/**
 * What traces.py does, for the JavaScript client: `node benchmarks/board/traces.js [--growth] PATH…`
 * A path is a .json.gz file of github.com/josephg/editing-traces, or a folder of them.
 */

import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { gunzipSync } from "node:zlib";
import { ops, Replica } from "../../packages/web/static/dotboard.js";

const SIZES = [10_000, 100_000];
const TIMED = 5000;

const text = { shape: { type: "text", max_len: 10 ** 7 }, merge: "characters", default: "" };
const schema = { version: 1, name: "pad", kinds: { pad: { fields: { text } } } };
const pad = new Replica("maker", { schema }).do(ops.Create("pad", {}));

/** One person's copy of the text. Its deltas travel as JSON. */
class Pad {
  constructor(actor) {
    this.replica = new Replica(actor, { schema, state: pad.delta });
  }
  type([start, remove, insert]) {
    return JSON.stringify(this.replica.do(ops.Splice(pad.id, "text", start, remove, insert)).delta);
  }
  receive(update) {
    this.replica.apply(JSON.parse(update));
  }
  read() {
    return this.replica.view().entities.get(pad.id).values.text;
  }
}

/** A seeded source of integers below a bound. */
function dice(state = 1) {
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

function cpuMicroseconds(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

/** Each agent's replica, and one more that gets all the deltas shuffled. */
function replay({ numAgents = 2, txns }) {
  const agents = Array.from({ length: numAgents }, (_, number) => new Pad(`agent${number}`));
  const [known, updates] = [agents.map(() => new Set()), []];
  function catchUp(agent, wanted) {
    const [missing, trail] = [[], [...wanted]];
    for (const at of trail) {
      if (known[agent].has(at)) continue;
      known[agent].add(at);
      missing.push(at);
      trail.push(...(txns[at].parents ?? []));
    }
    for (const at of missing.sort((left, right) => left - right)) {
      for (const update of updates[at]) agents[agent].receive(update);
    }
  }
  for (const [at, { agent = 0, parents = [], patches }] of txns.entries()) {
    catchUp(agent, parents);
    updates.push(patches.map((patch) => agents[agent].type(patch)));
    known[agent].add(at);
  }
  for (const agent of agents.keys()) catchUp(agent, updates.keys());

  const [late, rest, roll] = [new Pad("late"), updates.flat(), dice()];
  while (rest.length) {
    const at = roll(rest.length);
    late.receive(rest[at]);
    rest[at] = rest.at(-1);
    rest.pop();
    if (rest.length % 1000 === 0) late.read(); // so that it keeps its text in order as they come
  }
  return [...agents, late];
}

function check(path) {
  const trace = JSON.parse(gunzipSync(readFileSync(path)));
  const pads = replay(trace);
  if (pads.some((one) => one.read() !== trace.endContent)) {
    throw new Error(`${basename(path)} does not replay to its endContent`);
  }
  console.log(`${basename(path)} replays to its endContent on ${pads.length} replicas`);
}

const WAYS = {
  forwards: (length) => length,
  backwards: () => 0,
  "at random places": (length, roll) => roll(length + 1),
};

/** The cost of each of the last keystrokes of such a text, with a view on both replicas. */
function keystroke(way, size) {
  const [writer, reader, roll] = [new Pad("writer"), new Pad("reader"), dice()];
  const patches = Array.from({ length: size }, (_, at) => [way(at, roll), 0, "abcdefgh "[roll(9)]]);
  const type = (some) => {
    for (const patch of some) {
      reader.receive(writer.type(patch));
      writer.read();
      reader.read();
    }
  };
  for (const patch of patches.slice(0, -TIMED - 1)) reader.receive(writer.type(patch));
  type(patches.slice(-TIMED - 1, -TIMED));
  const cost = cpuMicroseconds(() => type(patches.slice(-TIMED))) / TIMED;
  const loaded = new Pad("loader");
  loaded.replica.apply(writer.replica.state);
  if (writer.read().length !== size || [reader, loaded].some((p) => p.read() !== writer.read())) {
    throw new Error("the replicas differ");
  }
  return cost;
}

function growth(count) {
  console.log("A keystroke and its views on two replicas (µs of CPU, the median round)");
  const rows = Object.entries(WAYS).map(([name, way]) => {
    const rounds = Array.from({ length: count }, () => SIZES.map((size) => keystroke(way, size)));
    const [small, large] = SIZES.map(
      (_, at) => rounds.map((round) => round[at]).sort((left, right) => left - right)[count >> 1],
    );
    const figures = { [SIZES[0]]: small, [SIZES[1]]: large, growth: large / small };
    const rounded = Object.entries(figures).map(([key, value]) => [key, Number(value.toFixed(2))]);
    return [name, { ...Object.fromEntries(rounded), "2× at most": large <= 2 * small }];
  });
  console.table(Object.fromEntries(rows));
}

const { values, positionals } = parseArgs({
  options: { growth: { type: "boolean" }, rounds: { type: "string", default: "3" } },
  allowPositionals: true,
});
const files = positionals.flatMap((path) => {
  if (!statSync(path).isDirectory()) return path;
  return readdirSync(path).flatMap((name) => (name.endsWith(".json.gz") ? join(path, name) : []));
});
if (!files.length && !values.growth) throw new Error("give traces, or --growth");
for (const file of files) check(file);
if (values.growth) growth(Number(values.rounds));
