/** The board for people to read: a summary, and a table. Neither has the trash. */

import { badgesOf, notesOf, reactionsAmong, referrersOf } from "./badges.js";
import { entityOf, kindOf, kindsOf, looseOf, subtreeOf } from "./kinds.js";
import { capital, columnTitle, counted, nameOf, plural, textOf, wordingsOf } from "./labels.js";
import { cardsIn, partsOf, ranking } from "./moves.js";
import { pieces } from "./text.js";

/** @import { Board, Entity } from "../dotboard.js" */

/** A viewer drops a list that is nested much deeper. */
const MAX_INDENT = 8;

/** Text that Markdown shows as it is, with its web addresses as links. @param {string} line */
function escaped(line) {
  const words = (/** @type {string} */ text) => text.replace(/[\\`*_[\]<>~|]|&(?=#?\w+;)/g, "\\$&");
  return pieces(line.trim(), words, (address) => `<${address}>`)
    .join("")
    .replace(/^[#+=-]/, "\\$&")
    .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}

/** @typedef {{ line: (text: string) => string, bold: (text: string) => string, lineBreak: string }} Format */

/** @type {Format} */
export const MARKDOWN = { line: escaped, bold: (text) => `**${text}**`, lineBreak: "  " };

/** For pasting. A tab would begin a spreadsheet's next cell, which could be a formula. @type {Format} */
export const PLAIN = {
  line: (text) => text.replaceAll("\t", " ").trim(),
  bold: String,
  lineBreak: "",
};

/** @type {(text: string, format: Format) => string[]} */
const linesOf = (text, { line }) =>
  text
    .split(/[\r\n]+/)
    .map(line)
    .filter(Boolean);

/** All its wordings. @type {(board: Board, entity: Entity) => string} */
const wordsOf = (board, entity) =>
  [textOf(board, entity), ...wordingsOf(board, entity).slice(1)].join(" / ");

/** The entities of each kind that has a list of its own, such as the actions. @param {Board} board */
function listsOf(board) {
  const kinds = [...kindsOf(board).values()].filter(({ anchor }) => !anchor);
  const lists = kinds.map((kind) => ({
    title: capital(plural(kind.noun)),
    entities: looseOf(board, kind).sort((a, b) => a.created[0] - b.created[0]),
  }));
  return lists.filter(({ entities }) => entities.length);
}

/** During a secret ballot, this client has only its own votes. @type {(board: Board, entity: Entity) => number} */
const votesOf = (board, { votes }) => (board.ballots === null ? votes : 0);

/**
 * What has been said about a card. What was said about a card in a group is told with that card.
 * @param {Board} board @param {Entity} entity
 */
function discussionOf(board, entity) {
  const members = kindOf(board, entity).isGroup ? entity.members : [];
  const theirs = new Set(members.flatMap((one) => referrersOf(board, one)).map(({ id }) => id));
  const below = new Set(members.flatMap((one) => partsOf(board, one)).map(({ id }) => id));
  const all = [...new Set(referrersOf(board, entity))].filter(({ id }) => !theirs.has(id));
  return {
    notes: notesOf(board, entity)
      .filter(({ part }) => !below.has(part.id))
      .map(({ part, name }) => String(part.values[name])),
    reactions: [...reactionsAmong(board, all)].map(([emoji, { length }]) => `${emoji} ${length}`),
    remarks: all.filter((one) => !kindOf(board, one).isReaction && !kindOf(board, one).place),
  };
}

/** Its author's name, where its card shows one. @param {Board} board @param {Entity} entity */
function authorOf(board, entity) {
  const { isPaper, anchor } = kindOf(board, entity);
  return ((isPaper || anchor) && board.author(entity.id)) || "";
}

/**
 * An entity as an item of a list, with its discussion below. A remark's own remarks are left out,
 * since they could lead round in a circle.
 * @param {Board} board @param {Entity} entity @param {Format} format @param {string} indent
 * @param {{ more?: string[], under?: Entity }} [where] `under` is the card that it is a remark on
 * @returns {string[]}
 */
function item(board, entity, format, indent, { more = [], under } = {}) {
  const kind = kindOf(board, entity);
  const { notes, reactions, remarks } = discussionOf(board, entity);
  const facts = badgesOf(board, entity, under?.id).map(({ text, label }) => label ?? text);
  const author = authorOf(board, entity);
  const aside = [
    ...more,
    ...facts.filter((fact) => !(under && fact.startsWith("About: "))),
    ...(author ? [`by ${author}`] : []),
    ...reactions,
  ];
  const tick = kind.hasTick ? `[${entity.values.done ? "x" : " "}] ` : "";
  const label = kind.anchor && kind.headline ? `${capital(kind.noun)}: ` : "";
  const text = linesOf(label + nameOf(board, entity, wordsOf), format).join(" ");
  const tail = aside.length ? ` (${linesOf(aside.join(" · "), format).join(" ")})` : "";
  const quoted = notes.flatMap((note) => linesOf(note, format));
  const below = indent ? [] : [...subtreeOf(board, entity)].slice(1);
  return [
    `${indent}- ${tick}${kind.isGroup ? format.bold(text) : text}${tail}`,
    ...quoted.map((line, at) => `${indent}  > ${line}${quoted[at + 1] ? format.lineBreak : ""}`),
    ...below.flatMap(([one, depth]) =>
      item(board, one, format, "  ".repeat(Math.min(depth, MAX_INDENT))),
    ),
    ...(under ? [] : remarks).flatMap((one) =>
      item(board, one, format, `${indent}  `, { under: entity }),
    ),
  ];
}

/** A retro's cards go by their votes, and a board of work by its columns. @param {Board} board @param {Format} format */
export function summaryOf(board, format) {
  /** @type {(entity: Entity) => string[]} */
  const votes = (entity) => (votesOf(board, entity) ? [counted(entity.votes, "vote")] : []);
  const byVotes = board.settings.mode !== "kanban" && board.ballots === null;
  const ranked = byVotes ? ranking(board).map(({ entity }) => entity) : [];
  const sections = ranked.some((entity) => entity.votes)
    ? [
        {
          title: "By votes",
          lines: ranked.flatMap((one) =>
            item(board, one, format, "", { more: [...votes(one), columnTitle(board, one.column)] }),
          ),
        },
      ]
    : [...board.view().columns.keys()].map((id) => ({
        title: columnTitle(board, id),
        lines: cardsIn(board, id).flatMap((one) =>
          item(board, one, format, "", { more: votes(one) }),
        ),
      }));
  for (const { title, entities } of listsOf(board)) {
    sections.push({ title, lines: entities.flatMap((one) => item(board, one, format, "")) });
  }
  const heading = (/** @type {string} */ title) => linesOf(title, format).join(" ");
  const filled = sections.filter(({ lines }) => lines.length);
  const blocks = filled.map(({ title, lines }) => `## ${heading(title)}\n\n${lines.join("\n")}`);
  return `${[`# ${heading(board.settings.title)}`, ...blocks].join("\n\n")}\n`;
}

/** A spreadsheet would run a cell that begins like a formula. @param {string | number} value */
function cell(value) {
  const text = String(value).replace(/^(?=\s*[=+@-]|[\t\r])/, "'");
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const HEADINGS = "Column Type Group Text Votes Details Notes Author Reactions On".split(" ");

/**
 * A row for each card, and after it one for each of its remarks, such as a comment or an estimate.
 * A group's row has its cards' votes, so the column adds up.
 * @param {Board} board
 */
export function tableOf(board) {
  /**
   * @param {string} where @param {Entity} entity
   * @param {{ group?: Entity, under?: Entity }} beside @returns {(string | number)[][]}
   */
  function rowsOf(where, entity, { group, under }) {
    const { noun, votable } = kindOf(board, entity);
    const { notes, reactions, remarks } = discussionOf(board, entity);
    const facts = [
      ...badgesOf(board, entity, under?.id).map(({ text, label }) => label ?? text),
      ...(entity.values.done === true ? ["Done"] : []),
    ];
    const isCounted = votable && !(group && entity.holder) && board.ballots === null;
    const row = [
      where,
      capital(noun),
      group ? wordsOf(board, group) : "",
      wordsOf(board, entity),
      isCounted ? entity.votes : "",
      facts.join(" · "),
      notes.join("\n"),
      authorOf(board, entity),
      reactions.join(" · "),
      under ? nameOf(board, under, wordsOf) : "",
    ];
    // An action has a row in its own list, and an arrow has one under its source only.
    const own = (under ? [] : remarks).filter((one) => {
      const id = one.values[kindOf(board, one).anchor];
      return partsOf(board, entity).some((part) => part.id === id);
    });
    return [row, ...own.flatMap((one) => rowsOf(where, one, { under: entity }))];
  }
  const lanes = [...board.view().columns.keys()].map((id) => ({
    title: columnTitle(board, id),
    entities: cardsIn(board, id),
  }));
  const rows = [...lanes, ...listsOf(board)].flatMap(({ title, entities }) =>
    entities
      .flatMap((top) => [...subtreeOf(board, top)])
      .flatMap(([one, depth]) =>
        rowsOf(title, one, { group: depth ? entityOf(board, one.parent) : undefined }),
      ),
  );
  const all = [HEADINGS, ...rows];
  return `\ufeff${all.map((cells) => `${cells.map(cell).join(",")}\r\n`).join("")}`;
}
