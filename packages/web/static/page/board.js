/** A board with what only the page needs, which is therefore no promise of the client's. */

import { subjectsOf } from "../client/deltas.js";
import { Board, Disconnected, Refused } from "../dotboard.js";

/** @import { Session } from "../client/session.js" */
/** @import { Params } from "../dotboard.js" */

/** @extends {Board<import("../dotboard.js").Item>} */
export class PageBoard extends Board {
  #session;
  #core;

  /** @param {Session} session */
  constructor(session) {
    super(session);
    this.#session = session;
    this.#core = session.core;
  }

  /** Why it will not connect again, if so. */
  get ended() {
    return this.#session.ended;
  }

  /** Right even if this device's clock is wrong. Null with no timer. */
  get timerLeftMs() {
    const { timerEndsMs } = this;
    return timerEndsMs === null ? null : timerEndsMs - this.#core.skewMs - Date.now();
  }

  /** The entities that the pending operations make or write to. */
  get unsent() {
    return new Set(
      [...this.#core.local.pending.values()].flatMap(({ delta }) => [...subjectsOf(delta)]),
    );
  }

  /** Why the rules forbid it now, if they do. @param {Params} params */
  objection(params) {
    return this.#core.objection(params);
  }

  /**
   * `do`, but it throws at once for what the server would refuse.
   * @param {Params} params
   * @param {readonly string[]} [replacing] For an edit: the variants that its user began from. A
   *   text that came while they typed then stays, as a variant.
   */
  perform(params, replacing) {
    const refusal = this.objection(params);
    if (refusal) throw new Refused(refusal.reason, refusal.message);
    this.#session.dispatch();
    return this.#core.do(params, { replacing });
  }

  /** What `work` does is one step to undo. @param {() => unknown} work */
  together(work) {
    this.#core.together(work);
  }

  /** The board as the server has it, as a file. @param {"json" | "md" | "csv"} format */
  async export(format) {
    const { url, login } = this.#session;
    const headers = new Headers();
    if (login.token) {
      headers.set("Authorization", `Bearer ${login.token}`);
      headers.set("Dotboard-Secret", login.secret);
    }
    const address = `${url.replace("ws", "http")}/export?${new URLSearchParams({ format })}`;
    // In this mode no redirect can carry the secret to another origin.
    const response = await fetch(address, { headers, mode: "same-origin" }).catch(() => {
      throw new Disconnected("unavailable", "the board cannot be reached");
    });
    if (response.ok) return response.blob();
    const { reason, message } = await response.json().catch(() => ({}));
    throw new Refused(reason ?? "unavailable", message ?? `HTTP ${response.status}`);
  }
}
