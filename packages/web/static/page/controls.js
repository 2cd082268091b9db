/** The small controls that the page's parts share. */

import { h, setAttribute } from "./dom.js";

/** @import { Child } from "./dom.js" */

export const HOME = new URL("../../../", import.meta.url).pathname; // past static/RELEASE/page/

const COMPOSING = 229; // the `keyCode` of a key that an input method has taken

const ICONS = {
  back: "M19 12H5M11 6l-6 6 6 6",
  board: "M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2M8.5 12h7M12 8.5v7",
  check: "M5 12.5l4.5 4.5L19 7.5",
  comments: "M6 5h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-6l-4 3.5V17H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2",
  clip: "M19 11.5l-7 7a4.6 4.6 0 0 1-6.5-6.5l7.5-7.5a3 3 0 0 1 4.3 4.3L10 16a1.5 1.5 0 0 1-2.1-2.1L14 8",
  date: "M6 6h12a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2M4 11h16M8 4v4M16 4v4",
  history: "M4.5 12a7.5 7.5 0 1 0 2.3-5.4L4.5 9M4.5 5v4h4M12 8.5V12l2.5 2",
  notes: "M5 7h14M5 12h14M5 17h8",
  spark: "M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z",
  up: "M12 19V5M6 11l6-6 6 6",
  alert: "M12 4 3 20h18zM12 10v4M12 17v.1",
  close: "M6 6l12 12M18 6 6 18",
  edit: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  export: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  grip: "M9 6v.1M15 6v.1M9 12v.1M15 12v.1M9 18v.1M15 18v.1",
  link: "M10 14l4-4M11 7l1.5-1.5a4.2 4.2 0 0 1 6 6L17 13M13 17l-1.5 1.5a4.2 4.2 0 0 1-6-6L7 11",
  lock: "M7 11h10a1 1 0 0 1 1 1v7a1 1 0 0 1-1 1H7a1 1 0 0 1-1-1v-7a1 1 0 0 1 1-1M8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  minus: "M6 12h12",
  next: "M5 12h14M13 6l6 6-6 6",
  plus: "M6 12h12M12 6v12",
  redo: "M15 5l5 5-5 5M20 10H9a5 5 0 0 0 0 10h3",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 20 20",
  select: "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M11.5 4h1M11.5 20h1M4 11.5v1M20 11.5v1",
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
  if (element.dataset.color === color) return element;
  element.style.setProperty("--hue", PALETTE.get(color) ?? color);
  element.dataset.color = color;
  return element;
}

/** @param {string} name */
export function hueOf(name) {
  if (PALETTE.has(name)) return name; // Trello's labels can be named by their colour.
  const hash = [...name].reduce((sum, char) => sum + char.charCodeAt(0), 0);
  return [...PALETTE.keys()][hash % PALETTE.size];
}

/** @param {string} name */
export function avatar(name) {
  const initial = [...name.trim()][0]?.toUpperCase();
  const element = h("span", { class: "avatar", "aria-hidden": "true", "data-initial": initial });
  return paint(element, hueOf(name));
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

/** @param {string} label @param {boolean} checked @param {string} meaning */
export function checkbox(label, checked, meaning) {
  const box = h("input", { type: "checkbox", checked });
  const words = h("span", {}, label, h("small", {}, meaning));
  return { box, element: h("label", { class: "check" }, box, words) };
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

/**
 * Enter submits its form, and Shift+Enter breaks the line. A touch keyboard has no Shift+Enter, so
 * there Enter breaks the line.
 * @param {Record<string, any>} attributes
 */
export function textBox(attributes) {
  const box = h("textarea", { dir: "auto", rows: 1, ...attributes });
  box.addEventListener("keydown", (event) => {
    // Safari has ended a composition by the time of the Enter that confirms it.
    const composing = event.isComposing || event.keyCode === COMPOSING;
    const byTouch = matchMedia("(pointer: coarse)").matches && !event.ctrlKey && !event.metaKey;
    if (event.key !== "Enter" || event.shiftKey || composing || byTouch) return;
    event.preventDefault();
    box.form?.requestSubmit();
  });
  if (!CSS.supports("field-sizing", "content")) {
    for (const type of ["input", "focus"]) box.addEventListener(type, () => fit(box));
  }
  return box;
}

/** Make a box as high as its text. @param {HTMLTextAreaElement} box */
function fit(box) {
  setAttribute(box, "rows", 1);
  const lineHeight = Number.parseFloat(getComputedStyle(box).lineHeight);
  const [height, needed] = [box.clientHeight, box.scrollHeight];
  if (needed > height) setAttribute(box, "rows", Math.floor(needed / lineHeight));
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
export function copyButton(box, kind = "plain") {
  const copy = button(kind, () => {
    box.select();
    // Unlike `navigator.clipboard`, this is there on plain HTTP too.
    if (document.execCommand("copy")) copy.textContent = "Copied";
  });
  copy.append("Copy");
  return copy;
}

/** @param {string} address @param {string} label */
export function linkBox(address, label) {
  const box = h("input", { readonly: true, value: address, "aria-label": label });
  return h("div", { class: "link" }, box, copyButton(box));
}
