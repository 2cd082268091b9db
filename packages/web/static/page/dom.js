/** Makes and arranges elements. A string only ever becomes a text node or an attribute's value. */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {{ element: HTMLElement, draw: () => void }} Part Drawn again after any event. */

/**
 * An attribute that is a function listens to the event of its name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, any>} [attributes] @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else setAttribute(element, name, value);
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

// These leave alone what is right already, so a part may call them at every draw.

/** @param {Element} element @param {string} name @param {unknown} value */
export function setAttribute(element, name, value) {
  const text = value === true ? "" : value === false || value == null ? null : String(value);
  if (element.getAttribute(name) === text) return;
  if (text === null) element.removeAttribute(name);
  else element.setAttribute(name, text);
}

/** @param {Element} element @param {unknown} shown */
export function show(element, shown) {
  setAttribute(element, "hidden", !shown);
}

/** @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Give `parent` these children, moving as few as is easy. @type {(parent: Element, wanted: Element[]) => void} */
export function arrange(parent, wanted) {
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (next?.nextElementSibling === child) next = child; // the one passed over has moved down
    if (next === child) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** Says whether what it is given differs from the last time. */
export function watcher() {
  let last = "";
  return (/** @type {unknown[]} */ ...values) => {
    const before = last;
    last = JSON.stringify(values);
    return last !== before;
  };
}

/**
 * One thing for each key, made at its first use. `sweep` forgets those not used since the last.
 * @template T
 * @param {(key: string) => T} make
 */
export function pool(make) {
  /** @type {Map<string, T>} */
  let old = new Map();
  /** @type {Map<string, T>} */
  let used = new Map();
  return {
    get(/** @type {string} */ key) {
      const thing = used.get(key) ?? old.get(key) ?? make(key);
      used.set(key, thing);
      return thing;
    },
    sweep() {
      [old, used] = [used, new Map()];
    },
  };
}

/**
 * A browser drops the focus of an element that is moved or hidden. This gives it back, or else to
 * the nearest thing around it that is still there. A box that is being typed in also keeps its
 * place on the screen.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
  const chain = [];
  for (let at = document.activeElement; at; at = at.parentElement) chain.push(at);
  const [box] = chain;
  const before = box instanceof HTMLTextAreaElement && box.value && box.getBoundingClientRect();
  redraw();
  // A form may have put a new control in the place of the focused one.
  if (!box?.isConnected && document.activeElement !== document.body) return;
  for (const element of chain.slice(0, -2)) {
    if (!(element instanceof HTMLElement) || element.closest("[hidden]")) continue;
    // Even a `focus` that changes nothing would lay the page out.
    if (document.activeElement !== element) element.focus({ preventScroll: true });
    if (document.activeElement === element) break;
  }
  const wasInSight = before && before.bottom > 0 && before.top < innerHeight;
  if (wasInSight && document.activeElement === box) scrollBack(box, before.top);
}

/** Scroll what is around an element until it is at this height again, or at least in sight. @param {Element} element @param {number} top */
function scrollBack(element, top) {
  const shift = () => Math.trunc(element.getBoundingClientRect().top - top);
  for (let at = element.parentElement; at && shift(); at = at.parentElement) {
    at.scrollTop += shift();
    if (at.matches("dialog")) break;
  }
  if (shift()) element.scrollIntoView({ block: "nearest" });
}

/** @param {string} id */
export function elementOf(id) {
  return /** @type {HTMLElement | null} */ (document.querySelector(`main [data-id="${id}"]`));
}
