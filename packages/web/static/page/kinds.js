/** What the page makes of a board's type: which part each kind and each field plays in it. */

/** @import { Board, Entity, FieldData, Id, Params, SchemaData } from "../dotboard.js" */
/**
 * @typedef {object} Kind
 * @property {string} name
 * @property {string} noun Its name, as a sentence has it.
 * @property {Map<string, FieldData>} fields
 * @property {string} headline The text field that stands for an entity. This and the next four are
 *   empty if the kind has no such field.
 * @property {string} place
 * @property {string} color
 * @property {string} inside
 * @property {string} anchor The reference under whose target it is listed, as a comment is.
 * @property {string} point Where it is on the canvas. Empty if it is no shape.
 * @property {string[]} ends If it is an arrow, its two references to shapes. Otherwise empty.
 * @property {string[]} notes The texts that several people type in at once.
 * @property {readonly string[]} parents The kinds that its place can be in.
 * @property {boolean} inColumns
 * @property {boolean} votable
 * @property {boolean} private
 * @property {boolean} isGroup It only gathers cards, and is made by dropping one on another.
 * @property {boolean} isPaper It is drawn as a sticky note.
 * @property {boolean} isReaction
 * @property {boolean} hasTick
 * @property {boolean} hasAssignee
 * @property {string} file Its first field that holds one file, if it has any.
 * @property {string[]} labels Its sets of texts or of choices.
 * @property {string[]} people Its fields that hold a user, or a set of users.
 * @property {boolean} isChecklist It is ticked off, and stands only in other entities.
 * @property {boolean} isAttachment It is a file on another entity, and needs nothing more.
 */

/** @type {WeakMap<SchemaData, Map<string, Kind>>} */
const known = new WeakMap();

/** @type {(name: string) => string} */
export const spoken = (name) => name.replace(/^x\./, "").replace(/[_.-]+/g, " ");

/** @type {(field: FieldData) => boolean} */
export const isRequired = (field) => field.default === undefined;

/** @type {(field: FieldData | undefined) => readonly string[]} */
export const targetsOf = (field) => (field?.shape.type === "ref" ? field.shape.kinds : []);

/** @type {(field: FieldData) => string} */
const itemTypeOf = ({ shape }) => (shape.type === "set" ? shape.shape.type : "");

/** @param {Board} board */
export function kindsOf({ schema }) {
  const kinds = known.get(schema) ?? read(schema);
  known.set(schema, kinds);
  return kinds;
}

/** @type {(board: Board, entity: { kind: string }) => Kind} */
export const kindOf = (board, { kind }) => /** @type {Kind} */ (kindsOf(board).get(kind));

/** @param {SchemaData} schema */
function read(schema) {
  /** @type {Map<string, Kind>} */
  const kinds = new Map();
  const isShape = (/** @type {string} */ kind) =>
    Object.values(schema.kinds[kind].fields).some(({ shape }) => shape.type === "point");
  for (const [name, data] of Object.entries(schema.kinds)) {
    const fields = new Map(Object.entries(data.fields));
    /** @type {(type: string, test?: (field: FieldData) => unknown) => string[]} */
    const all = (type, test = () => true) =>
      [...fields].filter(([, field]) => field.shape.type === type && test(field)).map(([n]) => n);
    const notes = all("text", (field) => field.merge === "characters");
    const texts = [...all("text", (field) => field.default !== null), ...all("text")];
    const [headline = ""] = texts.filter((text) => !notes.includes(text));
    const [[place = ""], [color = ""]] = [all("place"), all("color")];
    const [anchor = ""] = place ? [] : all("ref", isRequired);
    const [point = ""] = [...all("point").filter((one) => one !== "size"), ...all("point")];
    const links = all("ref", (field) => isRequired(field) && targetsOf(field).every(isShape));
    const ends = !point && !place && links.length > 1 ? links.slice(0, 2) : [];
    const shape = fields.get(place)?.shape;
    const { kinds: parents = [], columns = false } = shape?.type === "place" ? shape : {};
    kinds.set(name, {
      ...{ name, noun: spoken(name), fields, headline, place, color, anchor, notes, parents },
      ...{ point, ends },
      inColumns: place !== "" && (columns || !parents.length),
      inside: data.inside ?? "",
      votable: Boolean(data.votable),
      private: Boolean(data.private),
      isGroup: false,
      isPaper: color !== "" && headline === "text",
      isReaction: anchor !== "" && headline === "emoji" && all("flag").includes("active"),
      hasTick: all("flag").includes("done"),
      hasAssignee: headline !== "assignee" && all("text").includes("assignee"),
      file: all("file")[0] ?? "",
      labels: all("set", (field) => ["text", "choice"].includes(itemTypeOf(field))),
      people: [...all("user"), ...all("set", (field) => itemTypeOf(field) === "user")],
      isChecklist: false,
      isAttachment: false,
    });
  }
  for (const kind of kinds.values()) {
    const { hasTick, parents, inColumns, headline, anchor, file, fields } = kind;
    const isShape = [...fields.values()].some(({ shape }) => shape.type === "point");
    kind.isChecklist = hasTick && parents.length > 0 && !inColumns && !isShape;
    kind.isAttachment = Boolean(anchor && file && !headline) && fields.size === 2;
    kind.isAttachment &&= missing(kind, [anchor]).includes(file);
  }
  for (const { fields, inside, place } of kinds.values()) {
    const field = fields.get(inside);
    for (const name of place && field?.default === null && !field.fixed ? targetsOf(field) : []) {
      const holder = /** @type {Kind} */ (kinds.get(name));
      holder.isGroup = holder.place !== "" && !missing(holder, [holder.place]).length;
    }
  }
  return kinds;
}

/** The fields that a new entity needs beyond its headline and these. @type {(kind: Kind, given: string[]) => string[]} */
export function missing({ fields, headline }, given) {
  const needed = [...fields].filter(([, field]) => isRequired(field)).map(([name]) => name);
  return needed.filter((name) => name !== headline && !given.includes(name));
}

/** The optional reference by which this kind can be about that one, as an action is. @type {(kind: Kind, target: string) => string | undefined} */
export function linkOf({ fields, inside, anchor, place }, target) {
  const links = [...fields].filter(([name, f]) => name !== inside && targetsOf(f).includes(target));
  return anchor || place ? undefined : links[0]?.[0];
}

/**
 * An entity, whether it is live or in the trash.
 * @type {(board: Board, id: Id | null | undefined) => Entity | undefined}
 */
export const entityOf = (board, id) =>
  board.view().entities.get(id ?? "") ?? board.view().deleted.get(id ?? "");

/**
 * An entity and all that stands in it, from the top down, each with its depth below the first.
 * @param {Board} board @param {Entity} top @returns {Generator<[Entity, number]>}
 */
export function* subtreeOf(board, top) {
  /** @type {[Entity, number][]} */
  const stack = [[top, 0]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    yield next;
    const children = board.view().children(next[0].id);
    for (let at = children.length - 1; at >= 0; at--) stack.push([children[at], next[1] + 1]);
  }
}

/** The entities of a kind that show in no column and in no other entity. @param {Board} board @param {Kind} kind */
export function looseOf(board, { name, place }) {
  const all = place ? board.view().children(null) : [...board.view().entities.values()];
  return all.filter((one) => one.kind === name && !one.holder);
}

/**
 * Whether the rules allow an operation, ignoring limits. A control that a limit stops stays in
 * sight,
 * and says why when it is used.
 * @type {(board: Board, params: Params) => boolean}
 */
export const offers = (board, params) =>
  [undefined, "limit", "vote_limit"].includes(board.whyNot(params)?.reason);

/**
 * Whether this is the phase in which participants make this kind. A facilitator may do so in any
 * phase, but in the others the box for it would only be in the way.
 * @param {Board} board @param {Kind} kind
 */
export function isInSeason({ schema, phase }, { name }) {
  const rules = schema.allow?.filter((rule) => rule.verb === "create" && rule.kinds.includes(name));
  return !rules?.length || rules.some((rule) => rule.phases?.includes(phase ?? "") ?? true);
}

/**
 * Whether a card's form and its comments open in one dialog, as on a kanban board. A sticker's form
 * opens alone.
 * @param {Board} board @param {Entity} entity
 */
export function opensWhole(board, entity) {
  const { place, isPaper, isGroup } = kindOf(board, entity);
  return place !== "" && !isPaper && !isGroup && !board.phase;
}
