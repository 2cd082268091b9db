/** The client's types. A key that users choose, such as a column's id, is always a Map's. */

/**
 * @typedef {string} Id The dot that made an entity or a vote, such as "ann:7".
 * @typedef {string} Phase One of the schema's `phases`.
 * @typedef {"owner" | "facilitator" | "participant" | "viewer" | (string & {})} Role
 * @typedef {readonly [column: string, key: string]} Place
 * @typedef {null | boolean | number | string} Scalar
 * @typedef {Scalar | readonly any[] | { readonly [key: string]: any }} Value Only a `json` field
 *   holds an object, or an array that is not flat.
 * @typedef {{ op: string } & Record<string, any>} Params Made by one of `ops`.
 * @typedef {{ actor: string, counter: number }} Actor An actor id, with its next free counter.
 * @typedef {{ actor: string, counter: number, lamport: number }} Clock
 * @typedef {[kind: string, lamport: number]} Creation
 * @typedef {[
 *   entities: Record<Id, Creation>,
 *   fields: Record<string, Record<Id, any>>,
 *   votes: Record<Id, Id>,
 *   tombstones: Record<Id, Id[]>,
 * ]} Delta A state or a part of one, as it is on the wire. What a field holds is up to its type.
 * @typedef {{ id: Id, delta: Delta }} Change
 * @typedef {{ reason: string, message: string }} Refusal
 * @typedef {{ id: Id, params: Params, signed: boolean } & Refusal} Rejection
 * @typedef {{ params: Params | null, reason: string | null, message: string }} Reversal
 * @typedef {{
 *   user: string, name: string, role: Role, editing: Id[], data: unknown,
 *   carets: [start: Anchor, end: Anchor][],
 * }} Person
 * @typedef {{
 *   user: string, name: string, role: Role | null, shut_out: boolean, invitedAs: Role | null,
 * }} Member
 * @typedef {readonly (readonly [id: string, title: string])[]} Columns From left to right.
 * @typedef {{ title: string, members: Id[], operation: Params }} Suggestion
 */

/**
 * @typedef {[actor: string, counter: number, side: number]} Hook What a character hangs on.
 * @typedef {[actor: string, counter: number, length: number]} Range
 * @typedef {[actor: string, counter: number, length: number, hook: Hook, text: string]} Run
 * @typedef {[actor: string, counter: number, text: string]} Stretch Characters with consecutive
 *   ids.
 * @typedef {[actor: string, counter: number, length: number, level: number, remover: string]}
 *   Removal It stands while its level is odd.
 * @typedef {[actor: string, counter: number, length: number, text: string]} Kept Removed characters
 *   that can show again.
 * @typedef {[runs: Run[], removals: Removal[], marks: [string, number][], kept: Kept[]]} Characters
 *   A text that merges by characters. Among a delta's fields, its name has `~` before it.
 * @typedef {readonly [id: Id, field: string, after: Id | null]} Anchor A position in such a text,
 *   which stays after the same character.
 * @typedef {{ user: string, name: string, start: number, end: number }} Caret Another person's
 *   selection, as indexes into a textarea's `value`.
 */

/**
 * @typedef {object} BindOptions
 * @property {(carets: readonly Caret[]) => void} [onCarets] Called when the others' carets move.
 * @property {(error: Error) => void} [onError] Called when an edit is put back, for example because
 *   it would make the text too long. By default the error is reported as an uncaught one is.
 */

/**
 * @typedef {{ view(): View }} BoardState All that an operation of your own may read.
 * @typedef {(state: BoardState, argument: any, clock: Clock) => Delta} OwnOperation
 *   A pure function. It reads `state.view()`, and makes its delta with `perform`.
 * @typedef {Params | OwnOperation} Doable
 * @typedef {readonly Value[] | Readonly<Record<string, readonly Value[]>>} Replacing
 */

/**
 * @typedef {Readonly<{
 *   name: string, type: string, size: number, digest: string, id: string | null,
 * }>} FileInfo What `upload` gives, and what a `file` field holds. Its `id` is null if the board
 *   has no bytes for it, as after an import.
 */

/**
 * @typedef {object} DoOptions
 * @property {unknown} [argument] What an operation of your own is given.
 * @property {boolean} [anonymous] The operation never carries the user's name, even if the board
 *   shows authors now.
 * @property {Replacing} [replacing] The variants that an editor was opened on: those of one field,
 *   or an entity's `variants`. A text that has arrived since then stays beside the new one.
 */

/**
 * @typedef {{ type: "text" | "plain", max_len: number }
 *   | { type: "integer", min: number, max: number }
 *   | { type: "number", min?: number, max?: number }
 *   | { type: "set", shape: { type: string } & Record<string, any>, max_items?: number }
 *   | { type: "json", max_bytes: number }
 *   | { type: "file", max_bytes: number, types?: readonly string[] }
 *   | { type: "choice", options: readonly string[] }
 *   | { type: "ref", kinds: readonly string[], on_delete?: "keep" | "cascade" }
 *   | { type: "place", kinds?: readonly string[], columns?: boolean }
 *   | { type: "flag" | "color" | "point" | "date" | "time" | "user" | "counter" }} Shape
 * @typedef {{
 *   shape: Shape, merge?: "latest" | "variants" | "characters", default?: Value, fixed?: boolean,
 *   was?: string | readonly string[], convert?: Value,
 * }} FieldData
 * @typedef {{
 *   fields: Record<string, FieldData>, votable?: boolean, private?: boolean, inside?: string,
 *   was?: string | readonly string[],
 * }} KindData
 * @typedef {"create" | "write" | "delete" | "vote" | "read"} Verb
 * @typedef {{
 *   verb: Verb, kinds: readonly string[], fields?: readonly string[], phases?: readonly string[],
 *   own?: boolean, strict?: boolean, roles?: readonly Role[],
 *   when?: Readonly<Record<string, Value>>, listed_in?: string,
 * }} RuleData
 * @typedef {{
 *   n: number, kind: string, column?: string, per?: readonly string[], message?: string,
 * }} LimitData
 */

/**
 * @typedef {object} SchemaData A board's type, as Python's `Schema.to_json` gives it.
 * @property {number} version
 * @property {string} name
 * @property {Record<string, KindData>} kinds
 * @property {readonly Phase[]} phases
 * @property {readonly RuleData[] | null} allow
 * @property {readonly LimitData[]} limits
 * @property {readonly Role[]} [roles] Its own roles, beside the four that every board has.
 */

/**
 * @typedef {object} Entity An entity of any kind.
 * @property {Id} id
 * @property {string} kind
 * @property {Readonly<Record<string, Value>>} values Its fields, and the custom ones that are set.
 * @property {Readonly<Record<string, readonly Value[]>>} variants For each field that keeps them:
 *   its value, then each concurrent one.
 * @property {number} votes Its own votes, and those of its members.
 * @property {string | null} column Where it shows: its parent's column, if it has a parent.
 * @property {Place | null} place
 * @property {Id | null} parent The entity that it stands in: the one that its place names, or its
 *   holder.
 * @property {boolean} cascaded It is in the trash only because of its parent, or of an entity that
 *   it refers to.
 * @property {Id | null} holder The entity that it is inside of, unless that one is deleted.
 * @property {readonly Entity[]} members The live entities that are inside of it, in order.
 * @property {readonly [lamport: number, actor: string]} created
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
 * @typedef {Sticker | Group} Item What stands in a column of a retro or an open board.
 * @typedef {Item | Action} RetroEntity
 */

/**
 * @template [InColumn=Item] a sticker, a group, or an `Entity` of another kind
 * @typedef {object} View A value. Whatever has not changed is the same object in the next.
 * @property {ReadonlyMap<Id, Entity>} entities The live ones, of every kind.
 * @property {ReadonlyMap<Id, Entity>} deleted
 * @property {(parent: string | null) => readonly Entity[]} children The live entities that stand
 *   directly in an entity or in a column, in order. For null, it gives those that could have a place
 *   and stand in nothing.
 * @property {(id: Id, kind?: string) => Entity[]} referring The live entities that refer to this
 *   one, oldest first.
 * @property {ReadonlyMap<string, readonly InColumn[]>} columns
 * @property {ReadonlyMap<Id, Sticker>} stickers
 * @property {ReadonlyMap<Id, Group>} groups
 * @property {ReadonlyMap<Id, Action>} actions
 * @property {ReadonlyMap<Id, RetroEntity>} trash
 * @property {ReadonlyMap<Id, Id>} votes Each standing vote's target.
 * @property {() => InColumn[]} ranked The columns' items by falling votes.
 */

/** @typedef {Pick<View, "stickers" | "groups" | "actions" | "trash">} LayerMaps */

/**
 * @typedef {object} Settings
 * @property {string} title
 * @property {"retro" | "open" | "kanban" | "whiteboard" | "custom"} mode
 * @property {[id: string, title: string][]} columns
 * @property {number} vote_limit
 * @property {boolean} show_authors
 * @property {string[]} fields
 * @property {boolean} [anonymous]
 * @property {boolean} [secret_ballot]
 * @property {[id: string, limit: number][]} [column_limits] How many cards a column may hold.
 */

/**
 * @typedef {{ version: string, kinds: Record<string, KindChange | null> }} Step What an upgrade does
 *   to the stored values. Null stands for what it drops.
 * @typedef {{ name: string, fields: Record<string, FieldChange | null> }} KindChange
 * @typedef {{
 *   name: string, values?: unknown[][], spelt?: string, default?: unknown, variants?: boolean,
 * }} FieldChange
 */

/**
 * @typedef {object} Metadata What the server has said of the board and of this user.
 * @property {string | null} user
 * @property {Role} role
 * @property {Settings} settings
 * @property {Phase | null} phase
 * @property {number | null} timerEndsMs
 * @property {number | null} timerPausedMs
 * @property {Id | null} current
 * @property {boolean} archived
 * @property {Id[]} withheld This user's entities that are private, where the schema and the phase
 *   don't say so.
 * @property {SchemaData} schema
 * @property {Step[]} [steps] The confirmed state has the names of the last one.
 * @property {[seq: number, proof: string] | null} resume
 * @property {Role} [copyRole] The role for which the copy at `resume` was sent, if the board has
 *   rules to read.
 */

/**
 * @typedef {object} Hit A chunk of an entity's text. Offsets are in code points.
 * @property {string} board
 * @property {Id} id
 * @property {string} field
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
 * @typedef {object} Activity A change to one entity.
 * @property {number} seq
 * @property {number} at_ms
 * @property {"create" | "show" | "write" | "delete" | "restore"} verb An entity that comes into the
 *   user's sight has "show". "restore" is out of the trash.
 * @property {Id} id
 * @property {string} kind
 * @property {string | null} user The id of whoever made the change, where the board shows authors.
 * @property {string | null} name
 * @property {Record<string, Value>} before The fields that changed. Empty for "create" and "show".
 * @property {Record<string, Value>} after The same fields, or all for "create" and "show".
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
 *   | { kind: "schema", value: SchemaData }
 *   | { kind: "timer", value: number | null }
 *   | { kind: "current", value: Id | null }
 *   | { kind: "archived", value: boolean }
 *   | { kind: "ballot", value: number | null }
 *   | { kind: "role", value: Role }
 *   | { kind: "presence", value: readonly Person[] }
 *   | { kind: "connection", value: boolean }
 *   | { kind: "history_lost", value: View }
 *   | { kind: "ended", value: import("./errors.js").Disconnected }} BoardEvent
 */

/**
 * @typedef {{
 *   readonly length: number, key(at: number): string | null, getItem(key: string): string | null,
 *   setItem(key: string, value: string): void, removeItem(key: string): void,
 * }} KeyValueStorage What the client needs of a `Storage`.
 * @typedef {new (url: string) => any} SocketClass
 * @typedef {string | null | undefined} Token
 */

/**
 * @typedef {object} Options
 * @property {string | (() => Token | Promise<Token>)} [token] An invite, or whatever the host's
 *   `authenticate` reads. A function is called before each attempt to connect.
 * @property {string} [name] What the others see, where invites give the roles.
 * @property {string} [secret] Another device's `board.secret`, to be that same user from now on.
 * @property {boolean} [presence] With false, this connection is not listed among `people`.
 * @property {KeyValueStorage | null} [outbox] Where the outbox is kept: `localStorage` by default,
 *   which gets a journal in IndexedDB. With null, nothing is kept.
 * @property {number} [timeoutMs] How long to try for a board that is not in the outbox.
 * @property {SocketClass} [WebSocket] For a runtime that has none, such as Node.js 20.
 */

export {};
