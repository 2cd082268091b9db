/** Users' text, on its way in and out. A web address becomes a link, and all else stays text. */

import { h } from "./dom.js";

/** What a board takes of a box's text: no NUL, no half of an emoji, no blank ends. @param {string} text */
export const tidy = (text) =>
  text
    .replaceAll("\0", "")
    .replace(/\p{Surrogate}/gu, "\ufffd")
    .trim();

/** Whether it would show as nothing. @param {string} text */
export const isBlank = (text) => /^[\s\p{Default_Ignorable_Code_Point}]*$/u.test(text);

// An address ends at an invisible character, which could make it read as another.
const ADDRESS = /\bhttps?:\/\/[^\s<>"`\p{Cc}\p{Cf}\u3000-\u303f\uff01-\uff5e]+/giu;
const OPENERS = new Map([
  [")", "("],
  ["]", "["],
]);

/** Without the punctuation of the sentence around it. @param {string} address */
function bare(address) {
  const count = (/** @type {string} */ char) => address.split(char).length - 1;
  const unpaired = new Map(
    [...OPENERS].map(([close, open]) => [close, count(close) - count(open)]),
  );
  let end = address.length;
  for (; ; end--) {
    const char = address[end - 1];
    const surplus = unpaired.get(char) ?? 0;
    if (surplus > 0) unpaired.set(char, surplus - 1);
    else if (!".,;:!?'*’”»…".includes(char)) return address.slice(0, end);
  }
}

/** @param {string} address */
function isOnTheWeb(address) {
  try {
    const { hostname, username, password } = new URL(address);
    return hostname !== "" && !username && !password; // `https://bank@thief` reads as the bank
  } catch {
    return false;
  }
}

/**
 * A text, piece by piece, with its web addresses apart.
 * @template Piece
 * @param {string} text @param {(words: string) => Piece} words @param {(address: string) => Piece} link
 */
export function pieces(text, words, link) {
  const found = [];
  let at = 0;
  for (const { 0: match, index } of text.matchAll(ADDRESS)) {
    const address = bare(match);
    if (!isOnTheWeb(address)) continue;
    found.push(words(text.slice(at, index)), link(address));
    at = index + address.length;
  }
  return [...found, words(text.slice(at))];
}

/** @type {(address: string) => Node | string} */
export const linkTo = (href) =>
  h("a", { href, target: "_blank", rel: "noopener noreferrer", draggable: "false" }, href);

/** @param {string} text */
export function paragraph(text) {
  const long = text.length > 500 || text.split("\n").length > 12;
  const attributes = { class: long ? "text long" : "text", dir: "auto", tabindex: long && 0 };
  return h("p", attributes, ...pieces(text, (words) => words, linkTo));
}
