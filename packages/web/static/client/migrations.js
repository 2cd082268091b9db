/**
 * What older releases left in a browser's storage, turned into today's form as it is read.
 *
 * | Version | Release | It lacks |
 * |---|---|---|
 * | 1 | 0.1 | The schema, some of the metadata, and the marks of drafts. |
 * | 2 | 0.2 | The flags of operations, which actors are signed, and the removers in texts. |
 * | 3 | | Nothing. But a store may still hold entries that an older release wrote. |
 */

import { BARE_RETRO, RETRO_KINDS } from "./retro/kinds.js";
import { isRecord } from "./values.js";

/** @import { Copy, StoredOperation } from "./storage/outbox-store.js" */

/** The data is not checked yet. @type {(stored: any) => StoredOperation} */
export function migrateOperation(stored) {
  return { private: null, flags: null, login: "", ...stored, delta: migrateDelta(stored?.delta) };
}

/**
 * A text was `[runs, removed, marks]`. Its removed ranges named no remover, so they are removed for
 * good. Anything that is not an old form is passed on, for the reader to refuse.
 * @param {any} delta
 */
export function migrateDelta(delta) {
  if (!(Array.isArray(delta) && isRecord(delta[1]))) return delta;
  const tables = Object.entries(delta[1]).map(([key, table]) => {
    if (!(key.startsWith("~") && isRecord(table))) return [key, table];
    const texts = Object.entries(table).map(([id, text]) => [id, migrateText(text)]);
    return [key, Object.fromEntries(texts)];
  });
  return [delta[0], Object.fromEntries(tables), ...delta.slice(2)];
}

/** @param {any} text */
function migrateText(text) {
  const [runs, removed, marks] = Array.isArray(text) && text.length === 3 ? text : [];
  if (!(Array.isArray(removed) && removed.every(Array.isArray))) return text;
  return [runs, removed.map((range) => [...range, 1, ""]), marks, []];
}

/** @type {(copy: any) => Copy} */
export const migrateCopy = (copy) => ({
  ...withActors(withSchema(copy)),
  state: migrateDelta(copy.state),
});

/** Releases 0.1 and 0.2 listed the actors in the metadata, and signed none. @param {any} copy */
function withActors(copy) {
  if (copy.actors) return copy;
  const { actors, ...standing } = copy.standing;
  return { ...copy, standing, actors: actors.map((/** @type {string} */ one) => [one, false]) };
}

/** Release 0.1 was sent only the kinds and fields that it could read. @param {any} copy */
function withSchema(copy) {
  if (copy.standing.schema) return copy;
  const schema = copy.standing.settings.mode === "open" ? OPEN_0_1 : RETRO_0_1;
  const added = { timerPausedMs: null, current: null, archived: false, withheld: [] };
  return { ...copy, standing: { ...added, ...copy.standing, schema }, isPartial: true };
}

// Release 0.1's two types of board. They stand in until the server sends the board's own.

const [writing, grouping, acting] = [["collect", "group"], ["group"], ["discuss", "actions"]];
const authors = { kinds: ["sticker"], phases: writing, own: true };

const RETRO_0_1 = {
  ...BARE_RETRO,
  kinds: { ...RETRO_KINDS, sticker: { ...RETRO_KINDS.sticker, private: true } },
  phases: ["collect", "group", "vote", "discuss", "actions"],
  allow: [
    { verb: "create", kinds: ["sticker"], phases: writing },
    { verb: "write", fields: ["text", "color", "place", "x.*"], ...authors },
    { verb: "write", kinds: ["sticker"], fields: ["place", "group"], phases: grouping },
    { verb: "delete", ...authors },
    { verb: "vote", kinds: ["sticker", "group"], phases: ["vote"] },
    ...["create", "write", "delete"].flatMap((verb) => [
      { verb, kinds: ["group"], phases: grouping },
      { verb, kinds: ["action"], phases: acting },
    ]),
  ],
};

const OPEN_0_1 = { ...BARE_RETRO, name: "open" };
