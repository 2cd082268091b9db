/** The oracle of the view: it lays a whole state out anew, with plain maps and sorted arrays. */

import { keyBetween } from "../../packages/web/static/client/crdt/order.js";
import { isRetro, RETRO_KINDS } from "../../packages/web/static/client/retro/kinds.js";
import { retroItem } from "../../packages/web/static/client/retro/view.js";
import { actorOf, append, compare } from "../../packages/web/static/client/values.js";

const byId = (left, right) => compare(left.id, right.id);
const byAge = (left, right) =>
  left.created[0] - right.created[0] ||
  compare(left.created[1], right.created[1]) ||
  byId(left, right);
const sortKey = ({ place, created }) => place?.[1] ?? String(created[0]).padStart(16, "0");
const byPlace = (left, right) => compare(sortKey(left), sortKey(right)) || byId(left, right);
const byKey = (pairs) => [...pairs].sort((left, right) => compare(left[0], right[0]));
const mapById = (items) => new Map(items.map((item) => [item.id, item]));

export function plainView(doc) {
  const { live, deleted } = layOut(doc);
  const contents = new Map();
  for (const one of live) if (one.column && !one.parent) append(contents, one.column, one);
  const hasForm = ({ kind }) => isRetro(doc.schema) && Object.hasOwn(RETRO_KINDS, kind);
  const formOf = (entity) => (hasForm(entity) ? retroItem(entity) : entity);
  const formsOf = (entities) => mapById(entities.filter(hasForm).map(formOf));
  const ofKind = (name) => live.filter(({ kind }) => kind === name);
  const columns = new Map(
    byKey(contents).map(([id, items]) => [id, items.sort(byPlace).map(formOf)]),
  );
  const refersTo = ({ kind, values }, id) =>
    doc.schema.kinds.get(kind).references.some(({ name }) => [values[name]].flat().includes(id));
  return {
    columns,
    entities: mapById(live),
    deleted: mapById(deleted),
    votes: new Map(byKey(doc.votes)),
    stickers: formsOf(ofKind("sticker")),
    groups: formsOf(ofKind("group")),
    actions: formsOf(ofKind("action").sort(byAge)),
    trash: formsOf(deleted),
    ranked: () => [...columns.values()].flat().sort((left, right) => right.votes - left.votes),
    children: (parent) =>
      live
        .filter((one) => one.parent || doc.kindOf(one.id).place)
        .filter((one) => (one.parent ?? one.column) === parent)
        .sort(byPlace),
    referring: (id, kind) =>
      (kind ? ofKind(kind) : live).filter((entity) => refersTo(entity, id)).sort(byAge),
  };
}

function isInTrash(doc, id, seen = new Set()) {
  if (seen.has(id)) return false;
  seen.add(id);
  const { kind, values } = doc.read(id);
  const isGone = (target, { targets }) =>
    !targets.includes(doc.read(target)?.kind.name) || isInTrash(doc, target, seen);
  const takesAlong = (field) => field.idsIn(values[field.name]).some((to) => isGone(to, field));
  return doc.isDeleted(id) || kind.cascading.some(takesAlong);
}

/** The parent that an entity asks for, if that one can have it. */
function claimOf(doc, id) {
  const { kind, values, place } = doc.read(id);
  if (!kind.inside) return kind.parentKinds?.includes(doc.read(place?.[0])?.kind.name) && place[0];
  const named = values[kind.inside.name];
  const holder = doc.read(named);
  const canHold = kind.inside.targets.includes(holder?.kind.name) && (holder.place || !place);
  return canHold && !isInTrash(doc, named) && named;
}

function locationOf(doc, id) {
  const path = [id];
  let next = claimOf(doc, id);
  for (; next && !path.includes(next); next = claimOf(doc, next)) path.push(next);
  const breaksCycle = next === id && id === path.toSorted()[0];
  const [parent, top] = [(!breaksCycle && claimOf(doc, id)) || null, doc.read(path.at(-1)).place];
  const column = top && !top[0].includes(":") ? top[0] : null;
  const cascaded = isInTrash(doc, id) && !doc.isDeleted(id);
  return { parent, holder: doc.kindOf(id).inside ? parent : null, column, cascaded };
}

function layOut(doc) {
  const [live, deleted] = [[], []];
  const ids = [...doc.entities.keys()];
  const isInside = (id) => doc.kindOf(id)?.inside;
  // What is inside something comes first, since a holder shows its members.
  for (const id of [...ids.filter(isInside), ...ids.filter((id) => !isInside(id))]) {
    const reading = doc.read(id);
    if (!reading) continue;
    const { kind, creation, values, variants, place } = reading;
    const members = live.filter(({ holder }) => holder === id).sort(byPlace);
    const own = [...doc.votes.values()].filter((target) => target === id).length;
    const votes = members.reduce((sum, member) => sum + member.votes, own);
    const [created, location] = [[creation[1], actorOf(id)], locationOf(doc, id)];
    const entity = { id, kind: kind.name, values, variants, place, created, ...location };
    (isInTrash(doc, id) ? deleted : live).push(Object.assign(entity, { votes, members }));
  }
  return { live: live.sort(byId), deleted: deleted.sort(byId) };
}

/** What `findPlace` gives beside an item that has a place. */
export function plainPlace(view, { after, before }, dot) {
  const { id, column, parent, holder } = view.entities.get(after ?? before);
  const siblings = view.children(parent ?? column);
  const items = siblings.filter(({ place }) => place);
  const gap = items.findIndex((item) => item.id === id) + (after ? 1 : 0);
  for (let tried = 0; ; tried++) {
    const at = gap + tried <= items.length ? gap + tried : items.length - tried;
    const key = keyBetween(items[at - 1]?.place[1], items[at]?.place[1], dot);
    if (key) return [holder ? column : (parent ?? column), key];
  }
}
