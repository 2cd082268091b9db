/**
 * The retro as a layer above the engine. It applies only to a type that has the retro's three kinds
 * with their fields. In any other type, a kind's name means nothing.
 */

import { coreOps, NEW } from "../crdt/ops.js";
import { Schema } from "../crdt/schema.js";
import { InvalidOperation } from "../errors.js";
import { isRetro } from "./kinds.js";
import { namedCreation, namedWrite, RETRO_PERFORMERS, retroOps } from "./ops.js";
import { retroItem, retroMaps, retroTableOf } from "./view.js";

/** @import { Performer } from "../crdt/ops.js" */
/** @import { Layer } from "../crdt/schema.js" */
/** @import { SchemaData } from "../types.js" */

/** @type {Layer} */
const RETRO = {
  performers: RETRO_PERFORMERS,
  creation: namedCreation,
  writing: namedWrite,
  item: retroItem,
  tableOf: retroTableOf,
  maps: retroMaps,
};

/** @type {Performer} */
function refuse(_, { op }) {
  throw new InvalidOperation(
    `${op} needs a board with the retro's stickers, groups and actions: use Create or Write`,
  );
}

/** @type {Layer} */
const NOT_RETRO = {
  performers: new Map([...RETRO_PERFORMERS.keys()].map((op) => [op, refuse])),
  creation: () => undefined,
  writing: () => undefined,
  item: (entity) => entity,
  tableOf: () => undefined,
  maps: retroMaps,
};

/** @type {(data: SchemaData) => Schema} */
export const readSchema = (data) =>
  new Schema(data, (schema) => (isRetro(schema) ? RETRO : NOT_RETRO));

/** Makes the params that `board.do` and `board.can` take. Names and order are Python's. */
export const ops = {
  ...retroOps,
  ...coreOps,
  /** Stands for the id of the entity that this same operation creates. */
  NEW,
};
