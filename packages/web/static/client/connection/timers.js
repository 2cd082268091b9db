/** Timers that are known by name. Starting one again cancels its earlier start. */

export class Timers {
  /** @type {Map<string, ReturnType<typeof setTimeout>>} */
  #timers = new Map();

  /** @param {string} name */
  has(name) {
    return this.#timers.has(name);
  }

  /** @param {string} name @param {number} delayMs @param {() => void} work */
  start(name, delayMs, work) {
    this.cancel(name);
    const run = () => {
      this.#timers.delete(name);
      work();
    };
    this.#timers.set(name, setTimeout(run, delayMs));
  }

  /** @param {string} name */
  cancel(name) {
    clearTimeout(this.#timers.get(name));
    this.#timers.delete(name);
  }

  cancelAll() {
    for (const name of this.#timers.keys()) this.cancel(name);
  }
}
