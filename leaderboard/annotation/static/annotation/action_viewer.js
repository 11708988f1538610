// An action's three key frames and its video, with commands to select, enlarge and zoom a frame.

import { createElement, createKeyHint } from "./dom.js";
import { FrameCanvas } from "./frame_canvas.js";
import { getBoxCentre } from "./geometry.js";
import { FRAME_NAMES } from "./graph.js";
import { VideoPlayer } from "./video_player.js";
import { Viewport } from "./viewport.js";

/** The keys of FRAME_NAMES. */
export const FRAME_KEYS = ["Q", "W", "E"];
const ZOOM_FACTOR = 1.5;
const PAN_SHARE = 0.2;
const PAN_STEPS = { J: [-1, 0], L: [1, 0], I: [0, -1], K: [0, 1] };

export class ActionViewer {
  activeFrame = "pnr";
  #task;
  #viewport;
  #canvases = new Map();
  #figures = new Map();
  #selectedBoxes = new Map();

  /** With `handlers`, `{onBoxChange(frame, box), onBoxClick(name)}`, boxes are editable. */
  constructor(task, handlers = null) {
    this.#task = task;
    this.#viewport = new Viewport(task);
    this.player = new VideoPlayer(task.video, { loop: true });
    for (const [index, frame] of FRAME_NAMES.entries()) {
      const frameHandlers = handlers && { ...handlers, onBoxChange: (box) => handlers.onBoxChange(frame, box) };
      const canvas = new FrameCanvas(`${frame.toUpperCase()} frame`, task, this.#viewport, frameHandlers);
      canvas.loadImage(task.frames[frame]);
      const caption = createElement("figcaption", {}, frame.toUpperCase(), createKeyHint(FRAME_KEYS[index]));
      const onpointerdown = () => this.#activateFrame(frame);
      this.#canvases.set(frame, canvas);
      this.#figures.set(frame, createElement("figure", { onpointerdown }, caption, canvas.element));
    }
    const videoCaption = createElement("figcaption", {}, "Video", createKeyHint("Space"), this.player.rateSelect);
    const videoFigure = createElement("figure", {}, videoCaption, this.player.element);
    this.element = createElement("div", { className: "action-viewer" }, ...this.#figures.values(), videoFigure);
    this.element.style.setProperty("--aspect-ratio", task.width / task.height);
    this.#activateFrame(this.activeFrame);
    this.commands = [...this.#createCommands(), ...this.player.commands];
  }

  /** Show the boxes `listItems(frame)` in each frame. See `FrameCanvas.showBoxes`. */
  showBoxes(listItems) {
    for (const [frame, canvas] of this.#canvases) {
      const items = listItems(frame);
      this.#selectedBoxes.set(frame, items.find(({ isSelected }) => isSelected)?.box);
      canvas.showBoxes(items);
    }
  }

  releaseResources() {
    for (const resource of [...this.#canvases.values(), this.player]) resource.releaseResources();
  }

  #createCommands() {
    return [
      {
        label: "Select the PRE, PNR or POST frame",
        keys: FRAME_KEYS,
        run: (key) => this.#activateFrame(FRAME_NAMES[FRAME_KEYS.indexOf(key)]),
      },
      {
        label: "Enlarge the selected frame, or show all",
        shortLabel: "Enlarge",
        keys: ["F"],
        run: () => this.element.classList.toggle("enlarged"),
      },
      { label: "Zoom in", shortLabel: "Zoom in", keys: ["+", "="], canRepeat: true, run: () => this.#zoomBy(ZOOM_FACTOR) },
      { label: "Zoom out", shortLabel: "Zoom out", keys: ["-"], canRepeat: true, run: () => this.#zoomBy(1 / ZOOM_FACTOR) },
      { label: "Reset the zoom", keys: ["0"], run: () => this.#zoomBy(0) },
      { label: "Pan left, right, up or down", keys: Object.keys(PAN_STEPS), canRepeat: true, run: (key) => this.#panBy(key) },
    ];
  }

  #activateFrame(activeFrame) {
    this.activeFrame = activeFrame;
    for (const [frame, figure] of this.#figures) figure.classList.toggle("active", frame === activeFrame);
  }

  /** Zoom on the selected box, or else on the centre. */
  #zoomBy(factor) {
    const box = this.#selectedBoxes.get(this.activeFrame);
    const centre = box ? getBoxCentre(box) : this.#viewport.getCentre();
    this.#viewport.zoomAround(factor, centre);
    this.#viewport.panTo(centre);
  }

  #panBy(key) {
    const [stepX, stepY] = PAN_STEPS[key].map((step) => (step * PAN_SHARE) / this.#viewport.zoom);
    this.#viewport.panBy(stepX * this.#task.width, stepY * this.#task.height);
  }
}
