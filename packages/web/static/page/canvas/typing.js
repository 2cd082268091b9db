/**
 * The box in which a shape's text is typed in place. Leaving it in any way saves the text. Until
 * then the text is with the page's other unsaved texts, which offer it back if it cannot be saved.
 */

import { ops } from "../../dotboard.js";
import { act, redraw } from "../commands.js";
import { form, paint, textBox } from "../controls.js";
import { fill, h } from "../dom.js";
import { isRequired } from "../kinds.js";
import { labelOf, wordingsOf } from "../labels.js";
import { isBlank, tidy } from "../text.js";
import { editorOf, UnsavedText, watchEdit } from "../unsaved-text.js";
import { createShape } from "./creating.js";
import { centreOf } from "./geometry.js";
import { fontSizeFor, put } from "./items.js";
import { MIN_SIZE } from "./scene.js";

/** @import { FieldData, Id } from "../../dotboard.js" */
/** @import { Kind } from "../kinds.js" */
/** @import { Typed } from "../unsaved-text.js" */
/** @import { Actions } from "./canvas.js" */
/** @import { Controller } from "./controller.js" */
/** @import { Box } from "./geometry.js" */
/** @import { Item } from "./scene.js" */
/**
 * @typedef {object} Task What is being typed.
 * @property {Kind} kind
 * @property {UnsavedText} unsaved
 * @property {string} text What the box begins with.
 * @property {unknown} color
 * @property {() => Box | undefined} where The shape's box. Undefined once it has gone.
 * @property {(text: string) => Typed | null} typed What to keep of a text.
 * @property {(text: string, isMeant: boolean) => { id?: Id } | false} save False if it was refused.
 *   A text is meant if it was entered, and not merely left.
 */

const LINE_HEIGHT = 32;
const LABEL_WIDTH = 180;
const READABLE_ZOOM = 0.7;

/** @param {Controller} controller @param {Actions} actions */
export function textEditor(controller, actions) {
  const { board, camera } = controller;
  const element = h("div", { class: "world" });
  /** @type {(Task & { box: HTMLTextAreaElement, sheet: HTMLElement }) | null} */
  let open = null;

  /** @type {(kind: Kind) => boolean} */
  const isFrame = (kind) => controller.scene.kinds.frames.includes(kind);

  /** A frame's title is typed above it, and an arrow's label on its middle. @param {Task} task */
  function areaOf({ kind, where }) {
    const box = where();
    if (!box || !(isFrame(kind) || kind.ends.length)) return box;
    const [[x, y], size] = [centreOf(box), { w: LABEL_WIDTH, h: LINE_HEIGHT }];
    if (kind.ends.length) return { x: x - size.w / 2, y: y - size.h / 2, ...size };
    return { ...size, x: box.x, y: box.y - LINE_HEIGHT - 2, w: Math.min(box.w, 2 * LABEL_WIDTH) };
  }

  /** @param {Task} task */
  function begin(task) {
    finish(false);
    const { kind, unsaved } = task;
    const box = textBox({ "aria-label": `${labelOf(kind.headline)} of the ${kind.noun}` });
    box.value = task.text;
    const look = isFrame(kind) || kind.ends.length ? "" : " paper";
    const done = h("button", { class: "primary small" }, "Done");
    const sheet = form(`typing shape${look}`, () => finish(true), box, done);
    sheet.dataset.box = unsaved.name;
    if (look && task.color) paint(sheet, String(task.color));
    box.addEventListener("input", () => {
      const typed = task.typed(box.value);
      unsaved.keep(typed && { ...typed, open: true });
      controller.changed();
    });
    box.addEventListener("keydown", ({ key, isComposing }) => {
      if (key === "Escape" && !isComposing) finish(false, true);
    });
    // Going to another window is not leaving the box.
    box.addEventListener("blur", () => open?.box === box && document.hasFocus() && finish(false));
    done.addEventListener("mousedown", (event) => event.preventDefault());
    open = { ...task, box, sheet };
    fill(element, sheet);
    const area = areaOf(task);
    if (area && camera.zoom < READABLE_ZOOM) camera.fit(area);
    reveal();
    actions.draw();
    box.focus({ preventScroll: true });
    box.setSelectionRange(box.value.length, box.value.length);
  }

  /** @param {boolean} isMeant @param {boolean} [refocuses] */
  function finish(isMeant, refocuses = isMeant) {
    if (!open) return;
    const saved = open.save(open.box.value, isMeant);
    if (!saved && isMeant) return;
    if (saved) open.unsaved.keep(null);
    else leaveUnsaved(open);
    close();
    const id = saved ? saved.id : undefined;
    if (id) controller.select([id]);
    if (refocuses) actions.focus(id);
  }

  /** The notices then offer the text, and a reload does not open its box. @param {Task} task */
  function leaveUnsaved({ unsaved }) {
    if (unsaved.found) unsaved.keep({ ...unsaved.found, open: false });
  }

  function close() {
    open = null;
    fill(element);
    board.setEditing(null);
    redraw();
  }

  /** @param {Kind} kind @param {Box} box */
  function add(kind, box) {
    const unsaved = new UnsavedText(board, kind.name);
    const [{ page }, { headline, fields }] = [controller.scene, kind];
    const color = controller.color ?? fields.get(kind.color)?.default ?? "yellow";
    const mayBeBlank = !isRequired(/** @type {FieldData} */ (fields.get(headline)));
    begin({
      ...{ kind, unsaved, color: kind.color && color, text: unsaved.found?.text ?? "" },
      // The board's first page may come meanwhile.
      where: () => (!page || page === controller.scene.page ? box : undefined),
      typed: (text) => (text ? { text, values: { page, box } } : null),
      save(text, isMeant) {
        if (isBlank(text) && !(isMeant && mayBeBlank)) return {};
        // A default is left out, since the rules may not let this user write that field.
        const isColored = kind.color && color !== fields.get(kind.color)?.default;
        const values = { [headline]: tidy(text), ...(isColored && { [kind.color]: color }) };
        const id = createShape(controller, kind, box, values, { anonymous: unsaved.anonymous });
        return id !== undefined && { id };
      },
    });
  }

  /** @param {Item} item */
  function edit({ id, kind, entity }) {
    const unsaved = new UnsavedText(board, editorOf(id));
    const was = { [kind.headline]: wordingsOf(board, entity) };
    const text = was[kind.headline][0].replace(/\r\n?/g, "\n"); // as a text area has it
    begin({
      ...{ kind, unsaved, text, color: entity.values[kind.color] },
      where: () => controller.scene.items.get(id)?.shown,
      typed: (now) => (now === text ? null : { text: now, values: { [kind.headline]: now }, was }),
      save(now) {
        if (now === text) return { id };
        const options = { replacing: was, anonymous: unsaved.anonymous };
        if (!act(board, ops.Write(id, { [kind.headline]: tidy(now) }), options)) return false;
        watchEdit(id, was);
        return { id };
      },
    });
    board.setEditing(id);
  }

  /** Open the new shape that a reload or a closed tab took away. An edit comes back in its dialog. */
  function resume() {
    for (const kind of controller.scene.kinds.shapes) {
      const { open, values = {} } = new UnsavedText(board, kind.name).found ?? {};
      const { page, box } = Object(values);
      if (!open || !(box?.w >= MIN_SIZE) || (page && !controller.scene.pages.includes(page)))
        continue;
      if (page) controller.turnTo(page);
      return add(kind, box);
    }
  }

  function reveal() {
    const area = open && areaOf(open);
    if (area) camera.reveal(area);
  }

  function draw() {
    if (!open) return;
    const { box, sheet, unsaved } = open;
    // Another tab has taken the text up, and any write from here would close the box there.
    if (unsaved.hasChangedElsewhere()) return close();
    const area = areaOf(open);
    if (!area) {
      leaveUnsaved(open);
      return close();
    }
    put(sheet, area);
    if (sheet.matches(".paper")) sheet.style.fontSize = fontSizeFor(box.value, area);
  }

  return {
    element,
    add,
    edit,
    resume,
    reveal,
    draw,
    save: () => finish(false),
    isOpen: () => open !== null,
  };
}
