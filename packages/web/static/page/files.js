/** A file field on the page: its picture or its name, and the control that uploads one. */

import { online } from "./commands.js";
import { button, field } from "./controls.js";
import { fill, h, show } from "./dom.js";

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

/** The form cannot be sent while an upload is under way. @param {Input} input @returns {Control} */
export function filePicker({ board, label, data: { shape }, value, optional }) {
  const box = h("input", { type: "file", accept: shape.types?.join(",") });
  const [current, remove] = [h("div"), button("plain small", () => take(null), "Remove")];
  const row = h("div", { class: "link" }, current, remove);
  const element = h("div", { class: "stack" }, field(label, box), row);

  function draw() {
    fill(current, value?.name && fileView(board, value));
    show(remove, value && optional);
    box.required = !optional && !value?.name;
  }
  /** @param {FileInfo | null} file */
  function take(file) {
    value = file;
    draw();
    element.dispatchEvent(new Event("input", { bubbles: true })); // so that the form keeps it
  }
  box.addEventListener("change", async () => {
    const [chosen] = box.files ?? [];
    if (!chosen) return;
    box.setCustomValidity("Wait until the file is uploaded.");
    fill(current, `Uploading ${chosen.name}…`);
    let uploaded = value;
    await online(board, async () => {
      uploaded = await board.upload(chosen);
    });
    if (box.files?.[0] !== chosen) return; // Another has been chosen meanwhile.
    box.value = "";
    box.setCustomValidity("");
    take(uploaded);
  });
  draw();
  return { element, read: () => value ?? null };
}
