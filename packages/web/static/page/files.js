/** A file field on the page: its picture or its name, and the control that uploads one. */

import { online } from "./commands.js";
import { button, field } from "./controls.js";
import { fill, h } from "./dom.js";

/** @import { Board, FileInfo } from "../dotboard.js" */
/** @import { Control, Input } from "./widgets.js" */

/** @param {string} name @param {Blob} blob */
export function saveAs(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A button that saves the file. An image shows in it. @param {Board} board @param {FileInfo} file */
export function fileView(board, file) {
  const name = h("bdi", {}, file.id ? file.name : `${file.name || "A file"} (missing)`);
  if (!file.id) return h("span", { class: "chip" }, name);
  const save = () => online(board, async () => saveAs(file.name, await board.download(file)));
  const element = button("chip attachment", save, name);
  element.setAttribute("aria-label", `Download ${file.name}`);
  if (file.type.startsWith("image/") && file.type !== "image/svg+xml") {
    board.download(file).then(
      (blob) => {
        const src = URL.createObjectURL(blob);
        const free = () => URL.revokeObjectURL(src);
        fill(
          element,
          h("img", { src, alt: file.name, draggable: "false", load: free, error: free }),
        );
      },
      () => {}, // The name stays, and a click says what is wrong.
    );
  }
  return element;
}

/**
 * For one file, or a set of them. The form cannot be sent while an upload is under way.
 * @param {Input} input @returns {Control}
 */
export function filePicker({ board, label, data: { shape }, value, optional }) {
  const multiple = shape.type === "set";
  const { types } = multiple ? shape.shape : shape;
  const box = h("input", { type: "file", multiple, accept: types?.join(",") });
  const [list, status] = [h("div", { class: "stack" }), h("small", { role: "status" })];
  const element = h("div", { class: "stack" }, field(label, box), list, status);
  /** @type {FileInfo[]} */
  let files = [value ?? []].flat();

  /** @param {FileInfo} file */
  function row(file) {
    const remove = button("plain small", () => take(files.filter((one) => one !== file)), "Remove");
    remove.setAttribute("aria-label", `Remove ${file.name}`);
    return h("div", { class: "link" }, fileView(board, file), (multiple || optional) && remove);
  }
  function draw() {
    fill(list, ...files.filter(({ name }) => name).map(row));
    box.required = !(multiple || optional || files[0]?.name);
  }
  /** @param {FileInfo[]} now */
  function take(now) {
    files = now;
    draw();
    element.dispatchEvent(new Event("input", { bubbles: true })); // so that the form keeps them
  }
  /** @param {File} chosen */
  async function upload(chosen) {
    fill(status, `Uploading ${chosen.name}…`);
    await online(board, async () => {
      const file = await board.upload(chosen);
      take(multiple ? [...files, file] : [file]);
    });
  }

  let uploads = Promise.resolve();
  box.addEventListener("change", async () => {
    for (const chosen of box.files ?? []) uploads = uploads.then(() => upload(chosen));
    const last = uploads;
    box.value = "";
    box.setCustomValidity("Wait until the upload has ended.");
    await last;
    if (last !== uploads) return; // More have been chosen meanwhile.
    box.setCustomValidity("");
    fill(status);
  });
  draw();
  return { element, read: () => (multiple ? files : (files[0] ?? null)) };
}
