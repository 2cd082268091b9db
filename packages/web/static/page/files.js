/** A file field on the page: its picture or its name, and the control that uploads one. */

import { online } from "./commands.js";
import { button, icon, iconButton } from "./controls.js";
import { fill, h } from "./dom.js";

/** @import { Board, FileInfo } from "../dotboard.js" */
/** @import { Control } from "./live-form.js" */
/** @import { Input } from "./widgets.js" */

/** @param {string} name @param {Blob} blob */
export function saveAs(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const MAX_KEPT_IMAGES = 100;

/** The address of each image that was shown lately, by its file's id. @type {Map<string | null, string>} */
const addresses = new Map();

/** @type {(file: FileInfo) => boolean} */
export const isImage = ({ id, type }) =>
  id !== null && type.startsWith("image/") && type !== "image/svg+xml";

/** @param {Board} board @param {FileInfo} file */
async function addressOf(board, file) {
  const address = addresses.get(file.id) ?? URL.createObjectURL(await board.download(file));
  addresses.set(file.id, address);
  for (const [id, oldest] of [...addresses].slice(0, -MAX_KEPT_IMAGES)) {
    addresses.delete(id);
    URL.revokeObjectURL(oldest);
  }
  return address;
}

/**
 * Put an image in place of what an element holds, once that element comes into sight.
 * @param {HTMLElement} element @param {Board} board @param {FileInfo} file @param {string} alt
 */
export function showImage(element, board, file, alt) {
  const put = (/** @type {string} */ src) =>
    fill(element, h("img", { src, alt, draggable: "false" }));
  const known = addresses.get(file.id);
  if (known) return put(known);
  const sight = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    sight.disconnect();
    addressOf(board, file).then(put, () => {}); // A click on the file says what is wrong.
  });
  sight.observe(element);
}

/** A button that saves the file. An image shows in it. @param {Board} board @param {FileInfo} file */
export function fileView(board, file) {
  const name = h("bdi", {}, file.id ? file.name : `${file.name || "A file"} (missing)`);
  if (!file.id) return h("span", { class: "chip" }, name);
  const save = () => online(board, async () => saveAs(file.name, await board.download(file)));
  const element = button("chip attachment", save, icon("clip"), name);
  element.setAttribute("aria-label", `Download ${file.name}`);
  if (isImage(file)) showImage(element, board, file, file.name);
  return element;
}

/**
 * A box that uploads what is picked in it, or what attachments.js puts there. Its form cannot be
 * sent while an upload is under way.
 * @param {Board} board @param {string} label @param {any} data a field that holds one file
 * @param {{ multiple: boolean, take: (file: FileInfo) => unknown }} options
 */
export function fileChooser(board, label, data, { multiple, take }) {
  const accept = data.shape.types?.join(",");
  const box = h("input", { type: "file", multiple, accept, "aria-label": label });
  const status = h("small", { role: "status" });
  const what = accept?.startsWith("image/") ? "an image" : "a file";
  const hint = h("span", {}, `Choose, paste or drop ${what}`);
  const element = h("div", { class: "chooser" }, icon("clip"), hint, status, box);

  /** @param {File} chosen */
  async function upload(chosen) {
    fill(status, `Uploading ${chosen.name}…`);
    await online(board, async () => take(await board.upload(chosen)));
  }

  let uploads = Promise.resolve();
  box.addEventListener("change", async () => {
    for (const chosen of [...(box.files ?? [])].slice(0, multiple ? undefined : 1))
      uploads = uploads.then(() => upload(chosen));
    const last = uploads;
    box.value = "";
    box.setCustomValidity("Wait until the upload has ended.");
    await last;
    if (last !== uploads) return; // More have been chosen meanwhile.
    box.setCustomValidity("");
    fill(status);
  });
  return { element, box };
}

/** For one file, or a set of them. @param {Input} input @returns {Control} */
export function filePicker({ board, label, data, value, optional }) {
  const multiple = data.shape.type === "set";
  const chooser = fileChooser(board, label, multiple ? data.shape : data, {
    multiple,
    take: (file) => take(multiple ? [...files, file] : [file]),
  });
  const list = h("ul", { class: "attached" });
  const element = h("div", { class: "field whole" }, h("span", {}, label), list, chooser.element);
  /** @type {FileInfo[]} */
  let files = [value ?? []].flat();

  /** @param {FileInfo} file */
  function row(file) {
    const without = () => take(files.filter((one) => one !== file));
    const remove = (multiple || optional) && iconButton("trash", `Remove ${file.name}`, without);
    return h("li", {}, fileView(board, file), remove);
  }
  function draw() {
    fill(list, ...files.filter(({ name }) => name).map(row));
    chooser.box.required = !(multiple || optional || files[0]?.name);
  }
  /** @param {FileInfo[]} now */
  function take(now) {
    files = now;
    draw();
    element.dispatchEvent(new Event("input", { bubbles: true })); // so that the form keeps them
  }
  draw();
  return { element, read: () => (multiple ? files : (files[0] ?? null)) };
}
