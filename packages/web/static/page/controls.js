/** The small controls that the page's parts share. */

import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

const ICONS = {
  alert: "M12 4 3 20h18zM12 10v4M12 17v.1",
  close: "M6 6l12 12M18 6 6 18",
  edit: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  export: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  grip: "M9 6v.1M15 6v.1M9 12v.1M15 12v.1M9 18v.1M15 18v.1",
  link: "M10 14l4-4M11 7l1.5-1.5a4.2 4.2 0 0 1 6 6L17 13M13 17l-1.5 1.5a4.2 4.2 0 0 1-6-6L7 11",
  minus: "M6 12h12",
  next: "M5 12h14M13 6l6 6-6 6",
  plus: "M6 12h12M12 6v12",
  redo: "M15 5l5 5-5 5M20 10H9a5 5 0 0 0 0 10h3",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 20 20",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.5v5M9 14.5v5",
  timer: "M19 14a7 7 0 1 1-14 0 7 7 0 0 1 14 0M12 10.5V14l2 1.5M9.5 3h5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  undo: "M9 5l-5 5 5 5M4 10h11a5 5 0 0 1 0 10h-3",
};

/** Each is stored under its CSS name, and shown in a softer shade. */
export const PALETTE = new Map([
  ["green", "#46c97e"],
  ["pink", "#ff6f91"],
  ["blue", "#4aa8ff"],
  ["yellow", "#ffd91a"],
  ["purple", "#a583ff"],
  ["orange", "#ff9a3d"],
]);

/** @param {HTMLElement} element @param {string} color */
export function paint(element, color) {
  element.style.setProperty("--hue", PALETTE.get(color) ?? color);
  element.dataset.color = color;
  return element;
}

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

export const logo = () =>
  h("img", { class: "logo", src: new URL("logo.svg", import.meta.url), alt: "" });

/** @param {string} kind its classes @param {() => unknown} click @param {...Child} children */
export function button(kind, click, ...children) {
  return h("button", { type: "button", class: kind, click }, ...children);
}

/** @param {keyof typeof ICONS} name @param {string} label @param {() => unknown} click */
export function iconButton(name, label, click) {
  const attributes = { type: "button", class: `icon ${name}`, "aria-label": label, title: label };
  return h("button", { ...attributes, click }, icon(name));
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/** @param {Iterable<readonly [value: string, label: string]>} options @param {string} value */
export function select(options, value) {
  const element = h("select");
  for (const [value, label] of options) element.append(h("option", { value }, label));
  element.value = value;
  return element;
}

/** @param {string} kind its classes @param {() => unknown} submit @param {...Child} children */
export function form(kind, submit, ...children) {
  const element = h("form", { class: kind }, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return element;
}

/** Enter submits its form, and Shift+Enter breaks the line. @param {Record<string, any>} attributes */
export function textBox(attributes) {
  const box = h("textarea", { dir: "auto", rows: 1, ...attributes });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.form?.requestSubmit();
  });
  return box;
}

/** @param {string} chosen @param {(color: string) => void} choose */
export function swatches(chosen, choose) {
  const radios = [...PALETTE.keys()].map((color) => {
    const attributes = { type: "radio", name: "color", "aria-label": color, title: color };
    const change = () => choose(color);
    return paint(h("input", { ...attributes, checked: color === chosen, change }), color);
  });
  return h("div", { class: "swatches", role: "radiogroup", "aria-label": "Colour" }, ...radios);
}

/** A button that copies what `box` holds. @param {HTMLInputElement | HTMLTextAreaElement} box */
export function copyButton(box) {
  const copy = button("plain", () => {
    box.select();
    // Unlike `navigator.clipboard`, this is there on plain HTTP too.
    if (document.execCommand("copy")) copy.textContent = "Copied";
  });
  copy.append("Copy");
  return copy;
}
