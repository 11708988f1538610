// One video frame with labelled boxes, on a Konva stage whose coordinates are the frame's pixels.

import { createElement } from "./dom.js";
import { clampValue, clipBox } from "./geometry.js";

export const MEDIA_RETRY_DELAY_MS = 2000;
const MIN_DRAG_SCREEN_PIXELS = 4;
const OBJECT_COLOURS = ["#ffd60a", "#4cc9f0", "#ff8fab", "#80ed99", "#ff9f1c", "#c8b6ff", "#f1faee"];

Konva.dragButtons = [0];

export function getObjectColour(index) {
  return OBJECT_COLOURS[index % OBJECT_COLOURS.length];
}

function convertToRectangle({ left, top, width, height }) {
  return { x: left, y: top, width, height, scaleX: 1, scaleY: 1 };
}

export class FrameCanvas {
  #size;
  #viewport;
  #handlers;
  #stage;
  #imageRequest;
  #imageNode;
  #boxGroup = new Konva.Group({ listening: false });
  #editableRectangle = new Konva.Rect({ draggable: true, visible: false, strokeScaleEnabled: false });
  #transformer = new Konva.Transformer({
    rotateEnabled: false,
    flipEnabled: false,
    keepRatio: false,
    ignoreStroke: true,
    borderEnabled: false,
    anchorSize: 8,
    anchorStroke: "#000",
  });
  #items = [];
  #selectedColour = getObjectColour(0);
  #resizeObserver = new ResizeObserver(() => this.#applyViewport());

  /** With `handlers`, `{onBoxChange(box), onBoxClick(name)}`, the selected object's box is editable. */
  constructor(description, size, viewport, handlers = null) {
    [this.#size, this.#viewport, this.#handlers] = [size, viewport, handlers];
    const container = createElement("div");
    const style = { aspectRatio: `${size.width} / ${size.height}` };
    this.element = createElement("div", { className: "frame", role: "img", ariaLabel: description, style }, container);
    this.element.classList.toggle("editable", Boolean(handlers));
    this.#stage = new Konva.Stage({ container, width: 1, height: 1 });
    this.#imageNode = new Konva.Image({ width: size.width, height: size.height, listening: false });
    this.#stage.add(new Konva.Layer().add(this.#imageNode, this.#boxGroup, this.#editableRectangle, this.#transformer));

    this.#stage.on("pointerdown", (event) => this.#handlePointerDown(event));
    this.#stage.on("contextmenu", ({ evt }) => evt.preventDefault());
    this.#stage.on("wheel", ({ evt }) => {
      evt.preventDefault();
      viewport.zoomAround(2 ** -clampValue(evt.deltaY / 300, -0.5, 0.5), this.#getFramePoint(evt));
    });
    this.#editableRectangle.on("dragend transformend", ({ target }) => {
      const [width, height] = [target.width() * target.scaleX(), target.height() * target.scaleY()];
      this.#commitBox({ left: target.x(), top: target.y(), width, height });
    });
    viewport.addEventListener("change", () => this.#applyViewport());
    this.#resizeObserver.observe(this.element);
  }

  /** Show the image at `url`. It is decoded now, off the main thread, and not when the canvas is first drawn. */
  async loadImage(url) {
    this.#clearImage();
    const { signal } = (this.#imageRequest = new AbortController());
    while (!signal.aborted) {
      try {
        const bitmap = await createImageBitmap(await (await fetch(url, { signal })).blob());
        if (signal.aborted) return bitmap.close();
        this.#imageNode.image(bitmap);
        this.element.ariaBusy = "false";
        return;
      } catch {
        await new Promise((resolve) => setTimeout(resolve, MEDIA_RETRY_DELAY_MS));
      }
    }
  }

  /** Show `items`: `{name, box, colour, isSelected, isCopy}`. A selected item may lack its box. */
  showBoxes(items) {
    this.#items = items.filter(({ box }) => box);
    this.#boxGroup.destroyChildren();
    const selectedItem = this.#handlers && items.find(({ isSelected }) => isSelected);
    this.#selectedColour = selectedItem?.colour ?? this.#selectedColour;
    for (const item of this.#items) {
      const attributes = {
        ...convertToRectangle(item.box),
        stroke: item.colour,
        strokeWidth: item.isSelected ? 3 : 1.5,
        dash: item.isCopy ? [6, 4] : [],
      };
      if (item === selectedItem) this.#editableRectangle.setAttrs(attributes);
      else this.#boxGroup.add(new Konva.Rect({ ...attributes, strokeScaleEnabled: false }));
      const text = new Konva.Text({ text: item.name, fontSize: 12, fontFamily: "Inter, sans-serif", padding: 2 });
      const label = new Konva.Label({ x: item.box.left, y: item.box.top });
      this.#boxGroup.add(label.add(new Konva.Tag({ fill: item.colour }), text));
    }
    this.#editableRectangle.visible(Boolean(selectedItem?.box));
    this.#transformer.nodes(selectedItem?.box ? [this.#editableRectangle] : []);
    this.#scaleLabels();
  }

  releaseResources() {
    this.#clearImage();
    this.#resizeObserver.disconnect();
    this.#stage.destroy();
  }

  #clearImage() {
    this.#imageRequest?.abort();
    const bitmap = this.#imageNode.image();
    this.#imageNode.image(null);
    bitmap?.close();
    this.element.ariaBusy = "true";
  }

  #applyViewport() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width) return;
    const { zoom, left, top } = this.#viewport;
    const scale = (zoom * width) / this.#size.width;
    this.#stage.setAttrs({ width, height, scaleX: scale, scaleY: scale, x: -left * scale, y: -top * scale });
    this.#scaleLabels();
    this.#transformer.forceUpdate();
    this.#stage.draw();
  }

  /** Keep the labels' size on screen constant. A label is above its box if it fits in the frame. */
  #scaleLabels() {
    const scale = 1 / this.#stage.scaleX();
    for (const label of this.#boxGroup.find("Label")) {
      label.setAttrs({ scaleX: scale, scaleY: scale, offsetY: Math.min(label.height(), label.y() / scale) });
    }
  }

  #getFramePoint({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return this.#stage.getAbsoluteTransform().copy().invert().point({ x: clientX - left, y: clientY - top });
  }

  #commitBox(box) {
    const items = this.#items;
    this.#handlers.onBoxChange(clipBox(box, this.#size));
    if (this.#items === items) this.showBoxes(items); // The state is unchanged, but the rectangle has moved.
  }

  #handlePointerDown({ evt, target }) {
    const startPoint = this.#getFramePoint(evt);
    if (evt.button !== 0 || !this.#handlers) {
      trackPointer((event) => {
        const { x, y } = this.#getFramePoint(event);
        this.#viewport.panBy(startPoint.x - x, startPoint.y - y);
      });
    } else if (target === this.#stage) {
      this.#drawBox(startPoint);
    }
  }

  #drawBox(startPoint) {
    const getBox = (event) => {
      const { x, y } = this.#getFramePoint(event);
      const [left, top] = [Math.min(x, startPoint.x), Math.min(y, startPoint.y)];
      return { left, top, width: Math.abs(x - startPoint.x), height: Math.abs(y - startPoint.y) };
    };
    const outline = new Konva.Rect({ stroke: this.#selectedColour, strokeScaleEnabled: false, listening: false });
    this.#boxGroup.getLayer().add(outline);
    trackPointer(
      (event) => outline.setAttrs(convertToRectangle(getBox(event))),
      (event) => {
        outline.destroy();
        if (event.type === "pointercancel") return;
        const box = getBox(event);
        if (Math.min(box.width, box.height) * this.#stage.scaleX() >= MIN_DRAG_SCREEN_PIXELS) this.#commitBox(box);
        else this.#selectBoxAt(startPoint);
      },
    );
  }

  /** Select the smallest box that contains the point. */
  #selectBoxAt({ x, y }) {
    const [item] = this.#items
      .filter(({ box }) => x >= box.left && x <= box.left + box.width && y >= box.top && y <= box.top + box.height)
      .toSorted((first, second) => first.box.width * first.box.height - second.box.width * second.box.height);
    if (item) this.#handlers.onBoxClick(item.name);
  }
}

/** Follow the pointer until its release, also outside the canvas. */
function trackPointer(onMove, onEnd) {
  const controller = new AbortController();
  const options = { signal: controller.signal };
  const handleEnd = (event) => {
    controller.abort();
    onEnd?.(event);
  };
  addEventListener("pointermove", onMove, options);
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, handleEnd, options);
}
