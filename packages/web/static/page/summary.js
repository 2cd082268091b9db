/** The board for people to read: a summary in Markdown, and a table. Neither has the trash. */

import { badgesOf, referrersOf } from "./badges.js";
import { entityOf, kindOf, kindsOf, looseOf, subtreeOf } from "./kinds.js";
import { capital, columnTitle, counted, nameOf, plural, textOf, wordingsOf } from "./labels.js";
import { cardsIn, ranking } from "./moves.js";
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

/** @type {(text: string) => string[]} */
const linesOf = (text) =>
  text
    .split(/[\r\n]+/)
    .map(escaped)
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
 * An entity as an item of a list, with what belongs to it below.
 * @param {Board} board @param {Entity} entity @param {string} indent @param {string[]} [more]
 * @returns {string[]}
 */
function item(board, entity, indent, more = []) {
  const kind = kindOf(board, entity);
  const facts = badgesOf(board, entity).map(({ text }) => text);
  const aside = [...more, ...facts.filter((fact) => !(indent && fact.startsWith("About: ")))];
  const tick = kind.hasTick ? `[${entity.values.done ? "x" : " "}] ` : "";
  const label = kind.anchor && kind.headline ? `${capital(kind.noun)}: ` : "";
  const text = linesOf(label + nameOf(board, entity, wordsOf)).join(" ");
  const tail = aside.length ? ` (${linesOf(aside.join(" · ")).join(" ")})` : "";
  const notes = kind.notes.flatMap((name) => linesOf(String(entity.values[name] ?? "")));
  const below = indent ? [] : [...subtreeOf(board, entity)].slice(1);
  const told = [...new Set(indent ? [] : referrersOf(board, entity))].filter((one) => {
    const { isReaction, place } = kindOf(board, one);
    return !isReaction && !place && one.holder !== entity.id;
  });
  return [
    `${indent}- ${tick}${kind.isGroup ? `**${text}**` : text}${tail}`,
    ...notes.map((line, at) => `${indent}  > ${line}${at < notes.length - 1 ? "  " : ""}`),
    ...below.flatMap(([one, depth]) => item(board, one, "  ".repeat(Math.min(depth, MAX_INDENT)))),
    ...told.flatMap((one) => item(board, one, `${indent}  `)),
  ];
}

/** A retro's cards go by their votes, and a board of work by its columns. @param {Board} board */
export function summaryOf(board) {
  /** @type {(entity: Entity) => string[]} */
  const votes = (entity) => (votesOf(board, entity) ? [counted(entity.votes, "vote")] : []);
  const byVotes = board.settings.mode !== "kanban" && board.ballots === null;
  const ranked = byVotes ? ranking(board).map(({ entity }) => entity) : [];
  const sections = ranked.some((entity) => entity.votes)
    ? [
        {
          title: "By votes",
          lines: ranked.flatMap((one) =>
            item(board, one, "", [...votes(one), columnTitle(board, one.column)]),
          ),
        },
      ]
    : [...board.view().columns.keys()].map((id) => ({
        title: columnTitle(board, id),
        lines: cardsIn(board, id).flatMap((one) => item(board, one, "", votes(one))),
      }));
  for (const { title, entities } of listsOf(board)) {
    sections.push({ title, lines: entities.flatMap((one) => item(board, one, "")) });
  }
  const heading = (/** @type {string} */ title) => linesOf(title).join(" ");
  const filled = sections.filter(({ lines }) => lines.length);
  const blocks = filled.map(({ title, lines }) => `## ${heading(title)}\n\n${lines.join("\n")}`);
  return `${[`# ${heading(board.settings.title)}`, ...blocks].join("\n\n")}\n`;
}

/** A spreadsheet would run a cell that begins like a formula. @param {string | number} value */
function cell(value) {
  const text = String(value).replace(/^(?=\s*[=+@-]|[\t\r])/, "'");
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A row for each card. A group's row has its cards' votes, so the column adds up. @param {Board} board */
export function tableOf(board) {
  /** @type {(where: string, entity: Entity, group?: Entity) => (string | number)[]} */
  function row(where, entity, group) {
    const { noun, notes, votable } = kindOf(board, entity);
    const facts = [
      ...badgesOf(board, entity).map(({ text }) => text),
      ...(entity.values.done === true ? ["Done"] : []),
    ];
    const votes =
      votable && !(group && entity.holder) && board.ballots === null ? entity.votes : "";
    const noted = notes
      .map((name) => entity.values[name])
      .filter(Boolean)
      .join("\n");
    return [
      where,
      capital(noun),
      group ? wordsOf(board, group) : "",
      wordsOf(board, entity),
      votes,
      facts.join(" · "),
      noted,
    ];
  }
  const lanes = [...board.view().columns.keys()].map((id) => ({
    title: columnTitle(board, id),
    entities: cardsIn(board, id),
  }));
  const rows = [...lanes, ...listsOf(board)].flatMap(({ title, entities }) =>
    entities
      .flatMap((top) => [...subtreeOf(board, top)])
      .map(([one, depth]) => row(title, one, depth ? entityOf(board, one.parent) : undefined)),
  );
  const all = [["Column", "Type", "Group", "Text", "Votes", "Details", "Notes"], ...rows];
  return `\ufeff${all.map((cells) => `${cells.map(cell).join(",")}\r\n`).join("")}`;
}
