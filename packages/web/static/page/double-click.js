/**
 * One gesture acts once. The second click of a double click would land on whatever the first put
 * under the pointer: the next row, a confirmation, or a new dialog. So no control ever hears it.
 */

const DELIBERATE_MS = 300; // a double click or a double tap is quicker than this
const FINGER_PX = 24;

/** @type {WeakSet<Element>} */
const repeating = new WeakSet();

/** People press these several times on purpose, so each unhurried click counts. @param {...Element} buttons */
export function repeatable(...buttons) {
  for (const button of buttons) repeating.add(button);
}

export function actOncePerGesture() {
  /** @type {{ control: Element, x: number, y: number, atMs: number } | null} */
  let last = null;
  let byFinger = false;

  /** @param {MouseEvent} event */
  function isEcho(event) {
    if (!last) return false;
    const quick = event.timeStamp - last.atMs < DELIBERATE_MS;
    const control = controlOf(event);
    if (control === last.control && repeating.has(control) && !quick) return false;
    const near = Math.hypot(event.clientX - last.x, event.clientY - last.y) < FINGER_PX;
    return event.detail > 1 || (byFinger && quick && near); // not every browser counts taps
  }

  before("pointerdown", (event) => {
    byFinger = event.pointerType === "touch";
  });
  // The press would take the focus, or open a list. On the same element it may select a word.
  before("mousedown", (event) => {
    if (isEcho(event) && controlOf(event) !== last?.control) event.preventDefault();
  });
  before("click", (event) => {
    if (!event.detail) return; // it came from the keyboard or from a script
    if (isEcho(event)) swallow(event);
    last = { control: controlOf(event), x: event.clientX, y: event.clientY, atMs: event.timeStamp };
  });
  // An Enter that is held down presses again and again, wherever the focus has gone.
  before("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && !event.shiftKey) swallow(event);
  });
}

/**
 * Listen before any element does.
 * @template {keyof WindowEventMap} Type
 * @param {Type} type @param {(event: WindowEventMap[Type]) => void} listener
 */
function before(type, listener) {
  addEventListener(type, listener, { capture: true });
}

/** @param {Event} event */
function controlOf(event) {
  const target = /** @type {Element} */ (event.target);
  return target.closest("button") ?? target;
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}
