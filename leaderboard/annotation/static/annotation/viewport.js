// The visible part of a frame. An action's three frames share one, so they zoom and pan together.

import { clampValue } from "./geometry.js";

const MAX_ZOOM = 16;

/** Dispatches `change`. `left` and `top` are in the frame's pixels. */
export class Viewport extends EventTarget {
  zoom = 1;
  left = 0;
  top = 0;
  #size;

  constructor(size) {
    super();
    this.#size = size;
  }

  getCentre() {
    return { x: this.left + this.#size.width / this.zoom / 2, y: this.top + this.#size.height / this.zoom / 2 };
  }

  /** Multiply the zoom by `factor`, keeping the point `{x, y}` at its position on screen. */
  zoomAround(factor, { x, y }) {
    const zoom = clampValue(this.zoom * factor, 1, MAX_ZOOM);
    const shift = 1 - this.zoom / zoom;
    this.zoom = zoom;
    this.panBy((x - this.left) * shift, (y - this.top) * shift);
  }

  panTo({ x, y }) {
    const centre = this.getCentre();
    this.panBy(x - centre.x, y - centre.y);
  }

  panBy(deltaX, deltaY) {
    const hiddenShare = 1 - 1 / this.zoom;
    this.left = clampValue(this.left + deltaX, 0, this.#size.width * hiddenShare);
    this.top = clampValue(this.top + deltaY, 0, this.#size.height * hiddenShare);
    this.dispatchEvent(new Event("change"));
  }
}
