/** The browser's client of a dotboard server. Its manual is docs/browser.md. */

export { Board } from "./client/board.js";
export { connect, forget } from "./client/connect.js";
export { perform } from "./client/crdt/perform.js";
export {
  Disconnected,
  DotboardError,
  InvalidOperation,
  OutboxError,
  OutboxFull,
  Refused,
} from "./client/errors.js";
export { Replica } from "./client/replica.js";
export { ops } from "./client/retro/layer.js";
export { durableStorage } from "./client/storage/journal.js";
export { bindText } from "./client/textarea/binding.js";
export { newActor } from "./client/tokens.js";
export { typedKind } from "./client/typed.js";

/** @typedef {import("./client/types.js").Activity} Activity */
/** @typedef {import("./client/types.js").Action} Action */
/** @typedef {import("./client/types.js").Anchor} Anchor */
/** @typedef {import("./client/types.js").BoardEvent} BoardEvent */
/** @typedef {import("./client/types.js").Caret} Caret */
/** @typedef {import("./client/types.js").Change} Change */
/** @typedef {import("./client/types.js").Delta} Delta */
/** @typedef {import("./client/types.js").Entity} Entity */
/** @typedef {import("./client/types.js").FieldData} FieldData */
/** @typedef {import("./client/types.js").FileInfo} FileInfo */
/** @typedef {import("./client/types.js").Group} Group */
/** @typedef {import("./client/types.js").Hit} Hit */
/** @typedef {import("./client/types.js").Id} Id */
/** @typedef {import("./client/types.js").Item} Item */
/** @typedef {import("./client/types.js").Member} Member */
/** @typedef {import("./client/types.js").Options} Options */
/** @typedef {import("./client/types.js").OwnOperation} OwnOperation */
/** @typedef {import("./client/types.js").Params} Params */
/** @typedef {import("./client/types.js").Person} Person */
/** @typedef {import("./client/types.js").Phase} Phase */
/** @typedef {import("./client/types.js").Place} Place */
/** @typedef {readonly [x: number, y: number]} Point */
/** @typedef {import("./client/types.js").Rejection} Rejection */
/** @typedef {import("./client/types.js").Reversal} Reversal */
/** @typedef {import("./client/types.js").Revision} Revision */
/** @typedef {import("./client/types.js").Role} Role */
/** @typedef {import("./client/types.js").SchemaData} SchemaData */
/** @typedef {import("./client/types.js").Settings} Settings */
/** @typedef {import("./client/types.js").Sticker} Sticker */
/** @typedef {import("./client/types.js").Suggestion} Suggestion */
/** @typedef {import("./client/textarea/binding.js").TextBinding} TextBinding */
/** @typedef {import("./client/typed.js").TypedEntity} TypedEntity */
/**
 * @template Typed @template Takes
 * @typedef {import("./client/typed.js").TypedKind<Typed, Takes>} TypedKind
 */
/** @typedef {import("./client/types.js").Value} Value */
/**
 * @template [InColumn=Item]
 * @typedef {import("./client/types.js").View<InColumn>} View
 */
