/** The two messages that a server sends as arrays: see docs/spec/protocol.md. */

/** The message as a map, whichever way it came. @param {any} message */
export function expand(message) {
  if (!Array.isArray(message)) return message;
  if (message.length === 2) return { type: "cursor", resume: message };
  const [field, target, lamport, actor, counter, value, covered] = message;
  const id = typeof target === "number" ? `${actor}:${target}` : target;
  const register = [[[lamport, actor, counter, value]], covered];
  return { type: "delta", delta: [{}, { [field]: { [id]: register } }, {}, {}] };
}
