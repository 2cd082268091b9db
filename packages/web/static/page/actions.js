/** The list of actions, each with its assignee and its tick. */

import { mend } from "../client/values.js";
import { ops } from "../dotboard.js";
import { act } from "./act.js";
import { drawText, remarkOn } from "./card.js";
import { form, iconButton, textBox } from "./controls.js";
import { arrange, fill, h, pool, setAttribute, setText, show, watcher } from "./dom.js";
import { Draft } from "./drafts.js";
import { canEdit, openEditor } from "./editor.js";
import { avatar } from "./people.js";
import { excerpt } from "./words.js";

/** @import { Action } from "../dotboard.js" */
/** @import { PageBoard as Board } from "./board.js" */
/** @import { Scene } from "./card.js" */

/** @param {Board} board */
export function actionsLane(board) {
  const rows = pool((id) => row(board, id));
  const [list, count] = [h("ul", { class: "cards" }), h("span", { class: "count" })];
  const nothing = h("p", { class: "empty" }, "No actions yet.");
  const names = h("datalist", { id: "names" });
  const namesChanged = watcher();
  const box = textBox({ placeholder: "Add an action…", "aria-label": "Add an action" });
  const who = h("input", { placeholder: "Who?", "aria-label": "Assignee", list: "names" });
  const submit = h("button", { class: "primary small" }, "Add");
  const adding = form("composer open", add, box, h("div", { class: "extras" }, who, submit));
  const draft = new Draft("action");
  [box.value, who.value] = [draft.found?.text ?? "", draft.found?.assignee ?? ""];
  const keep = () =>
    draft.keep(box.value || who.value ? { text: box.value, assignee: who.value } : null);
  adding.addEventListener("input", keep);
  const element = h(
    "section",
    { class: "lane actions", tabindex: -1 },
    h("header", {}, h("h2", {}, "Actions"), count),
    list,
    nothing,
    adding,
    names,
  );

  function add() {
    const text = mend(box.value).trim();
    if (text && act(board, ops.CreateAction(text, mend(who.value).trim() || null))) {
      box.value = who.value = "";
      keep();
    }
    box.focus();
  }

  /** @param {Scene} scene */
  function draw(scene) {
    const actions = [...board.view().actions.values()];
    const done = actions.filter((action) => action.done).length;
    setText(count, done ? `${done} of ${actions.length} done` : String(actions.length));
    arrange(
      list,
      actions.map((action) => rows.get(action.id)(action, scene)),
    );
    rows.sweep();
    show(adding, board.can(ops.CreateAction("")) || box.value);
    show(nothing, !actions.length && adding.hidden);
    const present = board.people.map(({ name }) => name).filter(Boolean);
    if (namesChanged(present)) fill(names, ...present.map((value) => h("option", { value })));
  }

  return { element, draw, inUse: () => board.view().actions.size > 0 || box.value !== "" };
}

/** @param {Board} board @param {string} id */
function row(board, id) {
  const [changed, reworded] = [watcher(), watcher()];
  const edit = () => openEditor(board, id);
  const tick = h("input", { type: "checkbox" });
  tick.addEventListener("change", () => {
    if (!act(board, ops.SetDone(id, tick.checked))) tick.checked = !tick.checked;
  });
  const [text, footer] = [h("div", { class: "words" }), h("div", { class: "footer" })];
  const pen = iconButton("edit", "Edit", edit);
  const body = h("div", {}, text, footer);
  const element = h("li", { class: "action", "data-id": id, tabindex: -1 }, tick, body, pen);

  return (/** @type {Action} */ action, /** @type {Scene} */ scene) => {
    const { assignee, done } = action;
    const [editable, remark] = [canEdit(board, action), remarkOn(board, action, scene)];
    if (!changed(action.variants, assignee, done, editable, remark)) return element;
    if (reworded(action.variants, editable)) drawText(text, action, editable && edit);
    fill(footer, assignee && avatar(assignee), h("span", { dir: "auto" }, assignee), remark);
    show(footer, assignee || remark);
    show(pen, editable);
    tick.checked = done;
    tick.disabled = !editable;
    setAttribute(tick, "aria-label", `Done: ${excerpt(action)}`);
    setAttribute(pen, "aria-label", `Edit: ${excerpt(action)}`);
    element.classList.toggle("done", done);
    return element;
  };
}
