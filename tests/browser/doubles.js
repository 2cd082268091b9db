/** A socket and a storage that a test controls. */

import { BARE_RETRO } from "../../packages/web/static/client/retro/kinds.js";

const SETTINGS = {
  title: "Board",
  mode: "retro",
  columns: ["start", "stop", "continue"].map((id) => [id, id]),
  vote_limit: 3,
  show_authors: false,
  fields: [],
};

export const ADDRESS = "http://localhost/boards/b#invite";
export const CURSOR = { type: "cursor", resume: [1, "0123456789abcdef"] };

/** Each that the client has opened. */
export const sockets = [];

export const settled = () => new Promise(setImmediate);

/** Give a `Client` one frame. */
export const hear = (client, ...messages) => client.receive(JSON.stringify(messages));

export class Socket {
  static OPEN = 1;
  frames = [];
  constructor() {
    sockets.push(this);
  }
  get sent() {
    return this.frames.flatMap((frame) => JSON.parse(frame));
  }
  send(frame) {
    this.frames.push(frame);
  }
  close() {
    this.readyState = 3;
  }
  say(...messages) {
    this.onmessage({ data: JSON.stringify(messages) });
  }
  welcome({ user = "ann", snapshot = true, history_lost = false, deltas = [], ...more } = {}) {
    this.readyState = Socket.OPEN;
    this.onopen();
    this.say(
      {
        type: "welcome",
        user,
        actors: [],
        snapshot,
        history_lost,
        now_ms: Date.now(),
        schema: BARE_RETRO,
        ...more,
      },
      { type: "role", role: "owner" },
      { type: "status", settings: SETTINGS, phase: null, timer_ends_ms: null },
      ...deltas.map((delta) => ({ type: "delta", delta })),
      CURSOR,
    );
  }
}

export class Storage extends Map {
  room = Infinity;
  get length() {
    return this.size;
  }
  get used() {
    return [...this.values()].join("").length;
  }
  key = (at) => [...this.keys()][at];
  getItem = (key) => this.get(key) ?? null;
  removeItem = (key) => this.delete(key);
  setItem(key, value) {
    const others = this.room === Infinity ? 0 : this.used - (this.get(key)?.length ?? 0);
    if (others + value.length > this.room) throw new Error();
    this.set(key, value);
  }
}

/** A class's methods and getters by name. */
export const membersOf = ({ prototype }) => Object.getOwnPropertyDescriptors(prototype);

/** A seeded source of integers below a bound. */
export function dice(seed) {
  let state = seed * 7919 + 1;
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}
