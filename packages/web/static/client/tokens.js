/** Random tokens, and their digests. */

/** @type {(words: Uint8Array | Uint32Array) => string} */
function hex(words) {
  const width = words.BYTES_PER_ELEMENT * 2;
  return Array.from(words, (word) => word.toString(16).padStart(width, "0")).join("");
}

export const newToken = () => hex(crypto.getRandomValues(new Uint8Array(16)));

export function newActor() {
  const bytes = crypto.getRandomValues(new Uint8Array(9));
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_");
}

const PRIMES = Array.from({ length: 310 }, (_, at) => at + 2).filter((number, _, all) =>
  all.every((factor) => factor >= number || number % factor),
);
const fraction = (/** @type {number} */ root) => (root % 1) * 2 ** 32;
const ROUNDS = Uint32Array.from(PRIMES, (prime) => fraction(Math.cbrt(prime)));
const START = Uint32Array.from(PRIMES.slice(0, 8), (prime) => fraction(Math.sqrt(prime)));

/** @type {(word: number, bits: number) => number} */
const turn = (word, bits) => (word >>> bits) | (word << (32 - bits));

/** @type {(token: string) => string} */
export const digestOf = (token) => hex(sha256(token));

/**
 * It is written out because a page on plain HTTP, as on a LAN, has no `crypto.subtle`.
 * @param {string} text
 * @returns {Uint32Array}
 */
export function sha256(text) {
  const bytes = new TextEncoder().encode(text);
  const padded = new Uint8Array(Math.ceil((bytes.length + 9) / 64) * 64);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  const data = new DataView(padded.buffer);
  data.setUint32(padded.length - 4, bytes.length * 8);

  let hash = START;
  const words = new Uint32Array(64);
  for (let block = 0; block < padded.length; block += 64) {
    let [a, b, c, d, e, f, g, h] = hash;
    for (let at = 0; at < 64; at++) {
      words[at] = at < 16 ? data.getUint32(block + at * 4) : schedule(words, at);
      const choice = (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g));
      const majority = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      const sum = h + choice + ROUNDS[at] + words[at];
      [a, b, c, d, e, f, g, h] = [(sum + majority) | 0, a, b, c, (d + sum) | 0, e, f, g];
    }
    const mixed = [a, b, c, d, e, f, g, h];
    hash = hash.map((word, at) => word + mixed[at]);
  }
  return hash;
}

/** @param {Uint32Array} words @param {number} at */
function schedule(words, at) {
  const [far, near] = [words[at - 15], words[at - 2]];
  const low = turn(far, 7) ^ turn(far, 18) ^ (far >>> 3);
  const high = turn(near, 17) ^ turn(near, 19) ^ (near >>> 10);
  return words[at - 16] + low + words[at - 7] + high;
}
