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
  const { live, deleted, contents } = layOut(doc);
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
    referring: (id, kind) =>
      (kind ? ofKind(kind) : live).filter((entity) => refersTo(entity, id)).sort(byAge),
  };
}

function layOut(doc) {
  const [live, deleted, contents] = [[], [], new Map()];
  const ids = [...doc.entities.keys()];
  const isInside = (id) => doc.kindOf(id)?.inside;
  // What is inside something comes first, since a holder shows its members.
  for (const id of [...ids.filter(isInside), ...ids.filter((id) => !isInside(id))]) {
    const reading = doc.read(id);
    if (!reading) continue;
    const { kind, creation, values, variants, place } = reading;
    const members = contents.get(id)?.sort(byPlace) ?? [];
    contents.delete(id);
    const own = [...doc.votes.values()].filter((target) => target === id).length;
    const votes = members.reduce((sum, member) => sum + member.votes, own);
    const [created, location] = [[creation[1], actorOf(id)], doc.locationOf(reading)];
    const entity = { id, kind: kind.name, values, variants, place, created, ...location };
    Object.assign(entity, { votes, members });
    const parent = entity.holder ?? entity.column;
    (doc.isDeleted(id) ? deleted : live).push(entity);
    if (parent && !doc.isDeleted(id)) append(contents, parent, entity);
  }
  return { live: live.sort(byId), deleted: deleted.sort(byId), contents };
}

/** What `findPlace` gives beside an item that has a place. */
export function plainPlace(view, { after, before }, dot) {
  const { id, column, holder } = view.entities.get(after ?? before);
  const siblings = holder ? view.entities.get(holder).members : view.columns.get(column);
  const items = siblings.filter(({ place }) => place);
  const gap = items.findIndex((item) => item.id === id) + (after ? 1 : 0);
  for (let tried = 0; ; tried++) {
    const at = gap + tried <= items.length ? gap + tried : items.length - tried;
    const key = keyBetween(items[at - 1]?.place[1], items[at]?.place[1], dot);
    if (key) return [column, key];
  }
}
