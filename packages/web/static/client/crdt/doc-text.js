/** A doc's state as JSON text. Only the entities that have changed since the last time are encoded. */

import { latticeOf } from "./fields/index.js";

/** @import { Id } from "../types.js" */
/** @import { Doc } from "./doc.js" */

/** @type {(name: string, text: string) => string} */
const member = (name, text) => `${JSON.stringify(name)}:${text}`;

/** @type {(members: Iterable<string>) => string} */
const object = (members) => `{${[...members].join(",")}}`;

/** The text of `doc.toJSON()`, though its members may come in another order. @type {(doc: Doc) => string} */
export const textOf = (doc) => doc.follower(encoder)();

/** @param {Doc} doc */
function encoder(doc) {
  const takeChanged = doc.watch("entities");
  /** @type {Map<Id, string>} */
  const creations = new Map();
  /** By a field's key, and then by entity. @type {Map<string, Map<Id, string>>} */
  const fields = new Map();

  /** @param {Id} id */
  function encode(id) {
    const [creation, cells] = [doc.entities.get(id), doc.cells.get(id)];
    if (creation) creations.set(id, member(id, JSON.stringify(creation)));
    else creations.delete(id);
    for (const [key, texts] of fields) {
      if (!cells?.has(key) && texts.delete(id) && !texts.size) fields.delete(key);
    }
    for (const [key, cell] of cells ?? []) {
      const text = member(id, JSON.stringify(latticeOf(key).encode(cell)));
      fields.set(key, (fields.get(key) ?? new Map()).set(id, text));
    }
  }

  // Cells may come before their entity, and the watcher's first call tells only of entities.
  for (const id of doc.cells.keys()) if (!doc.entities.has(id)) encode(id);

  return () => {
    for (const id of takeChanged()) encode(id);
    const cells = [...fields].map(([key, texts]) => member(key, object(texts.values())));
    const votes = [doc.votes, doc.tombstones].map((all) => JSON.stringify(Object.fromEntries(all)));
    return `[${object(creations.values())},${object(cells)},${votes.join(",")}]`;
  };
}
