/**
 * `dotboard/react`: hooks that render a component again only when what it reads has changed.
 * Nothing else imports this file, so only its users need React. Its manual is docs/browser.md.
 */

import { useRef, useSyncExternalStore } from "react";
import { clients } from "./client/board.js";
import { remembered } from "./client/crdt/view.js";
import { isRecord, sameItems } from "./client/values.js";

/** @import { Board } from "./client/board.js" */
/** @import { Entity, Id, Person, View } from "./client/types.js" */

/** @typedef {string | { kind: string }} Kind A kind's name, or what `dotboard types` made of it. */

/**
 * A board's components share one listener, which tells them once of the events that come together.
 * @type {(board: Board<any>) => (notify: () => void) => () => void}
 */
const subscriberOf = remembered((board) => {
  /** @type {Set<() => void>} */
  const components = new Set();
  let isDue = false;
  const listener = () => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      for (const notify of components) notify();
    });
  };
  return (notify) => {
    components.add(notify);
    const unsubscribe = board.subscribe(listener); // A listener is held once, however often given.
    return () => {
      components.delete(notify);
      if (!components.size) unsubscribe();
    };
  };
});

/** Whether they are one value, or arrays or plain objects of the same values. */
function isAlike(/** @type {any} */ left, /** @type {any} */ right) {
  if (Object.is(left, right)) return true;
  if (Array.isArray(left) && Array.isArray(right)) return sameItems(left, right);
  const isPlain = (/** @type {unknown} */ value) =>
    isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;
  return (
    isPlain(left) &&
    isPlain(right) &&
    sameItems(Object.entries(left).flat(), Object.entries(right).flat())
  );
}

/**
 * @template Item @template Value
 * @overload
 * @param {Board<Item>} board
 * @param {(board: Board<Item>) => Value} read It may make a new array or plain object each time.
 * @returns {Value} what `read` gives
 */
/**
 * @template Item
 * @overload
 * @param {Board<Item>} board
 * @returns {View<Item>} the whole view
 */
/** @param {Board<any>} board @param {(board: Board<any>) => unknown} [read] */
export function useBoard(board, read = () => board.view()) {
  const last = useRef(/** @type {unknown} */ (undefined));
  const snapshot = () => {
    const now = read(board);
    if (!isAlike(last.current, now)) last.current = now;
    return last.current;
  };
  return useSyncExternalStore(subscriberOf(board), snapshot, snapshot);
}

/**
 * @template Typed
 * @overload
 * @param {Board<any>} board @param {Id | null | undefined} id
 * @param {{ find(view: View<unknown>, id: Id): Typed | undefined }} kind from `dotboard types`
 * @returns {Typed | undefined} the live entity of that id and kind
 */
/**
 * @overload
 * @param {Board<any>} board @param {Id | null | undefined} id
 * @returns {Entity | undefined} the live entity of that id
 */
/**
 * @param {Board<any>} board @param {Id | null | undefined} id
 * @param {{ find(view: View<unknown>, id: Id): unknown }} [kind]
 */
export function useEntity(board, id, kind) {
  return useBoard(board, () => {
    if (!id) return undefined;
    return kind ? kind.find(board.view(), id) : board.view().entities.get(id);
  });
}

/**
 * The ids of `view.children(parent)`, of one kind or of any. They are ids, so that a change to one
 * child does not render the list.
 * @param {Board<any>} board @param {string | null} parent @param {Kind} [kind]
 * @returns {readonly Id[]}
 */
export function useChildren(board, parent, kind) {
  const name = nameOf(kind);
  return useBoard(board, () => {
    if (name !== undefined) clients.get(board)?.doc.schema.needKind(name);
    const children = board.view().children(parent);
    return idsOf(name ? children.filter((child) => child.kind === name) : children);
  });
}

/**
 * The ids of `view.referring(id, kind)`, oldest first.
 * @param {Board<any>} board @param {Id} id @param {Kind} [kind]
 * @returns {readonly Id[]}
 */
export function useReferring(board, id, kind) {
  return useBoard(board, () => idsOf(board.view().referring(id, nameOf(kind))));
}

/** Who is on the board now. @param {Board<any>} board @returns {readonly Person[]} */
export function usePeople(board) {
  return useBoard(board, () => board.people);
}

/** @param {Kind} [kind] */
const nameOf = (kind) => (typeof kind === "object" ? kind.kind : kind);

/** @param {readonly Entity[]} entities */
const idsOf = (entities) => entities.map(({ id }) => id);
