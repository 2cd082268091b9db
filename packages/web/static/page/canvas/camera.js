/** Which part of a page is in sight. Screen points count pixels from the canvas's top left corner. */

import { centreOf, encloses } from "./geometry.js";

/** @import { Box, Point } from "./geometry.js" */

const [MIN_ZOOM, MAX_ZOOM] = [0.02, 4];

/** The room that the toolbars take at the top and at the bottom. */
const BARS_PX = 68;
const SIDE_PX = 16;

export class Camera {
  /** The page's point at the top left corner. */
  x = 0;
  y = 0;
  zoom = 1;
  /** The size of the canvas on the screen. */
  width = 0;
  height = 0;
  /** Whether the user has panned or zoomed since everything was last shown. */
  isSteered = false;

  /** @returns {Point} */
  get middle() {
    return [this.width / 2, this.height / 2];
  }

  /** @returns {Box} */
  get inSight() {
    return { x: this.x, y: this.y, w: this.width / this.zoom, h: this.height / this.zoom };
  }

  /** @param {Point} onScreen @returns {Point} */
  toPage([x, y]) {
    return [this.x + x / this.zoom, this.y + y / this.zoom];
  }

  /** @param {Box} onPage @returns {Box} */
  toScreen({ x, y, w, h }) {
    const { zoom } = this;
    return { x: (x - this.x) * zoom, y: (y - this.y) * zoom, w: w * zoom, h: h * zoom };
  }

  /** Look further right and down, by so many pixels. @param {Point} by */
  pan(by) {
    [this.x, this.y] = this.toPage(by);
    this.isSteered = true;
  }

  /** @param {number} width @param {number} height @param {number} lower how far the top edge has gone down */
  resize(width, height, lower) {
    [this.x, this.y] = this.toPage([(this.width - width) / 2, lower]);
    [this.width, this.height] = [width, height];
  }

  /** @param {number} factor @param {Point} [fixed] the screen point that stays where it is */
  zoomBy(factor, fixed = this.middle) {
    const point = this.toPage(fixed);
    this.zoom = Math.min(Math.max(this.zoom * factor, MIN_ZOOM), MAX_ZOOM);
    this.#put(point, fixed);
    this.isSteered = true;
  }

  /** Show all of a box, at its natural size if there is room. @param {Box} box */
  fit(box) {
    const [wide, high] = [this.width - 2 * SIDE_PX, this.height - 2 * BARS_PX];
    this.zoom = Math.max(Math.min(wide / box.w, high / box.h, 1), MIN_ZOOM);
    this.#put(centreOf(box), this.middle);
  }

  /** Turn to a box, unless it is in sight. @param {Box} box */
  reveal(box) {
    const free = { x: 0, y: BARS_PX, w: this.width, h: this.height - 2 * BARS_PX };
    const onScreen = this.toScreen(box);
    if (onScreen.w > free.w || onScreen.h > free.h) this.fit(box);
    else if (!encloses(free, onScreen)) this.#put(centreOf(box), this.middle);
  }

  /** @param {Point} onPage @param {Point} onScreen */
  #put([x, y], onScreen) {
    this.x = x - onScreen[0] / this.zoom;
    this.y = y - onScreen[1] / this.zoom;
  }
}
