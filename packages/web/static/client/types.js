/** The client's types. A key that users choose, such as a column's id, is always a Map's. */

/**
 * @typedef {string} Id The dot that made an entity or a vote, such as "ann:7".
 * @typedef {"sticker" | "group" | "action"} Kind
 * @typedef {"collect" | "group" | "vote" | "discuss" | "actions"} Phase
 * @typedef {"owner" | "facilitator" | "participant" | "viewer"} Role
 * @typedef {readonly [column: string, key: string]} Place
 * @typedef {null | boolean | number | string} Scalar
 * @typedef {Scalar | readonly Scalar[]} Value
 * @typedef {{ op: string } & Record<string, any>} Params Made by one of `ops`.
 * @typedef {{ actor: string, counter: number, lamport: number }} Clock
 * @typedef {[lamport: number, actor: string, counter: number, value: any]} Entry
 * @typedef {[entries: Entry[], covered: [actor: string, counter: number][]]} Register
 * @typedef {[
 *   entities: Record<Id, [Kind, number]>,
 *   fields: Record<string, Record<Id, Register>>,
 *   votes: Record<Id, Id>,
 *   tombstones: Record<Id, Id[]>,
 * ]} Delta A state or a part of one, as it is on the wire.
 * @typedef {{ id: Id, delta: Delta }} Change
 * @typedef {{ reason: string, message: string }} Refusal
 * @typedef {{ id: Id, params: Params } & Refusal} Rejection
 * @typedef {{ params: Params | null, reason: string | null, message: string }} Reversal
 * @typedef {{ user: string, name: string, role: Role, editing: Id[] }} Person
 */

/**
 * @typedef {object} Sticker
 * @property {"sticker"} kind
 * @property {Id} id
 * @property {string} text
 * @property {readonly string[]} variants The text, then each concurrent text not yet replaced.
 * @property {string} color
 * @property {string} column Where it shows: its group's column, if it is in one.
 * @property {Id | null} group
 * @property {number} votes
 * @property {Place} place
 * @property {ReadonlyMap<string, Value>} fields Its custom fields.
 */

/**
 * @typedef {object} Group
 * @property {"group"} kind
 * @property {Id} id
 * @property {string} title
 * @property {readonly string[]} variants
 * @property {string} column
 * @property {readonly Sticker[]} stickers
 * @property {number} votes Its own votes plus those of its stickers.
 * @property {Place} place
 * @property {ReadonlyMap<string, Value>} fields
 */

/**
 * @typedef {object} Action
 * @property {"action"} kind
 * @property {Id} id
 * @property {string} text
 * @property {readonly string[]} variants
 * @property {string | null} assignee
 * @property {boolean} done
 * @property {readonly [lamport: number, actor: string]} created
 * @property {ReadonlyMap<string, Value>} fields
 */

/**
 * @typedef {Sticker | Group} Item What stands in a column.
 * @typedef {Item | Action} Entity
 */

/**
 * @typedef {object} View A value. An entity that has not changed is the same object in the next.
 * @property {ReadonlyMap<string, readonly Item[]>} columns
 * @property {ReadonlyMap<Id, Sticker>} stickers
 * @property {ReadonlyMap<Id, Group>} groups
 * @property {ReadonlyMap<Id, Action>} actions
 * @property {ReadonlyMap<Id, Entity>} trash
 * @property {ReadonlyMap<Id, Id>} votes Each standing vote's target.
 * @property {() => Item[]} ranked Groups and loose stickers by falling votes.
 */

/**
 * @typedef {object} Settings
 * @property {string} title
 * @property {"retro" | "open"} mode
 * @property {[id: string, title: string][]} columns
 * @property {number} vote_limit
 * @property {boolean} show_authors
 * @property {string[]} fields
 */

/**
 * @typedef {object} Standing What the server has said of the board and of this user.
 * @property {string | null} user
 * @property {Role} role
 * @property {Settings} settings
 * @property {Phase | null} phase
 * @property {number | null} timerEndsMs
 * @property {string[]} actors This user's.
 * @property {Id[]} [withheld] This user's entities that stay private though the reveal is over.
 * @property {[seq: number, proof: string] | null} resume
 */

/**
 * @typedef {object} Hit A chunk of an entity's text. Offsets are in code points.
 * @property {string} board
 * @property {Id} id
 * @property {string} chunk_id
 * @property {number} variant
 * @property {number} start
 * @property {number} end
 * @property {string} text
 * @property {string[]} path
 * @property {string} snippet Plain text.
 * @property {[start: number, end: number][]} highlights Ranges of the snippet.
 * @property {number} score
 * @property {string} header
 */

/**
 * @typedef {object} Revision
 * @property {number} seq
 * @property {number} at_ms
 * @property {string} field
 * @property {Value} value
 * @property {string | null} author
 */

/**
 * @typedef {{ kind: "change", value: ReadonlySet<Id> }
 *   | { kind: "rejection", value: Rejection }
 *   | { kind: "pending", value: number }
 *   | { kind: "phase", value: Phase | null }
 *   | { kind: "settings", value: Settings }
 *   | { kind: "timer", value: number | null }
 *   | { kind: "role", value: Role }
 *   | { kind: "presence", value: readonly Person[] }
 *   | { kind: "connection", value: boolean }
 *   | { kind: "history_lost", value: View }
 *   | { kind: "ended", value: import("./errors.js").Disconnected }} BoardEvent
 */

export {};
