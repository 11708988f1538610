// Link: which objects in a clip's graphs are one instance. Numbers start at 0 in the state, and at 1 on screen.

import { ARROW_KEYS, createToolbar, DIGIT_KEYS } from "../commands.js";
import { createButton, createElement } from "../dom.js";
import { FrameCanvas, getObjectColour } from "../frame_canvas.js";
import { clampValue, getBoxCentre } from "../geometry.js";
import { getLabel } from "../labels.js";
import { VideoPlayer } from "../video_player.js";
import { Viewport } from "../viewport.js";
import { createLayout, createNarration } from "./layout.js";

const FRAME_PREFERENCE = ["pnr", "pre", "post"];
const HANDS = ["left hand", "right hand", "both hands"];
/** A thumbnail's side, relative to the longer side of its box. */
const CROP_SCALE = 1.2;

export function createInitialState({ graphs }) {
  return { instances: Object.fromEntries(graphs.map(({ id, instances }) => [id, instances])) };
}

/** Return `[label, occurrences]` for each label that occurs more than once. Hands rarely differ, so they are last. */
function groupOccurrences(graphs) {
  const occurrences = graphs.flatMap((graph, graphIndex) =>
    Object.keys(graph.instances).map((name) => {
      const getBox = (frame) => new Map(Object.entries(graph.groundings[frame] ?? {})).get(name);
      const frame = FRAME_PREFERENCE.find(getBox) ?? FRAME_PREFERENCE[0];
      return { graph, graphIndex, name, box: getBox(frame), imageUrl: graph.frames[frame] };
    }),
  );
  return [...Map.groupBy(occurrences, ({ name }) => getLabel(name))]
    .filter(([, group]) => group.length > 1)
    .toSorted(([first], [second]) => HANDS.includes(first) - HANDS.includes(second));
}

/** Return a square crop of the frame around `box`, or of the whole frame without one. */
function createThumbnail({ box, imageUrl }, size) {
  const region = box ?? { left: 0, top: 0, width: size.width, height: size.height };
  const side = CROP_SCALE * Math.max(region.width, region.height);
  const { x, y } = getBoxCentre(region);
  const formatShare = (length) => `${(100 * length) / side}%`;
  const style = { width: formatShare(size.width), left: formatShare(side / 2 - x), top: formatShare(side / 2 - y) };
  return createElement("span", { className: "thumbnail" }, createElement("img", { alt: "", loading: "lazy", src: imageUrl, style }));
}

/** Give `occurrence` the instance `number`. An object of the same graph and label that has it swaps numbers. */
function assignInstance(instances, { graph, name }, number) {
  const numbers = instances[graph.id];
  for (const otherName of Object.keys(numbers)) {
    if (getLabel(otherName) === getLabel(name) && numbers[otherName] === number) numbers[otherName] = numbers[name];
  }
  numbers[name] = number;
}

export class Editor {
  title = "Link";
  #store;
  /** The occurrences of each label. */
  #rows;
  #rowIndex = 0;
  #columnIndex = 0;
  #canvas;
  #player;
  #narration = createNarration("");

  constructor(task, store) {
    const groups = groupOccurrences(task.graphs);
    this.#store = store;
    this.#rows = groups.map(([, occurrences]) => occurrences);
    this.#canvas = new FrameCanvas("Frame of the selected object", task, new Viewport(task));
    this.#player = new VideoPlayer(task.graphs[0].video, { loop: true });
    const sections = groups.map(([label, occurrences], rowIndex) => {
      const tiles = occurrences.map((occurrence, columnIndex) => this.#createTile(occurrence, rowIndex, columnIndex, task));
      return createElement("section", {}, createElement("h2", {}, label), createElement("div", { className: "tiles" }, tiles));
    });
    this.commands = groups.length ? [...this.#createCommands(), ...this.#player.commands] : [];
    const emptyMessage = createElement("p", { className: "empty" }, "No label occurs twice in this clip. Submit to continue.");
    this.element = groups.length
      ? createLayout(sections, [this.#narration, this.#canvas.element, createToolbar(this.commands), this.#player.element])
      : emptyMessage;
    if (groups.length) this.#showOccurrence();
  }

  get #selectedOccurrence() {
    return this.#rows[this.#rowIndex][this.#columnIndex];
  }

  renderState() {
    for (const occurrence of this.#rows.flat()) {
      const { tile, badge, name } = occurrence;
      const number = this.#getNumber(occurrence);
      badge.textContent = `#${number + 1}`;
      tile.style.setProperty("--instance-colour", getObjectColour(number));
      tile.ariaCurrent = String(occurrence === this.#selectedOccurrence);
      if (occurrence === this.#selectedOccurrence) {
        this.#canvas.showBoxes([{ name, box: occurrence.box, colour: getObjectColour(number), isSelected: true }]);
      }
    }
  }

  findError() {
    return "";
  }

  buildResult() {
    return this.#store.state;
  }

  releaseResources() {
    this.#canvas.releaseResources();
    this.#player.releaseResources();
  }

  #createCommands() {
    return [
      { label: "Select an object", keys: ARROW_KEYS, canRepeat: true, run: (key) => this.#stepSelection(key) },
      { label: "Set its instance number", keys: DIGIT_KEYS, keyLabel: "1–9", run: (key) => this.#setNumber(key - 1) },
      { label: "Make it a new instance", shortLabel: "New instance", keys: ["N"], run: () => this.#setNumber(this.#findUnusedNumber()) },
      { label: "Give it the next number in use", shortLabel: "Next number", keys: ["C"], run: () => this.#cycleNumber() },
      { label: "Give its number to the later ones too", shortLabel: "Apply to later", keys: ["A"], run: () => this.#applyToLater() },
    ];
  }

  #createTile(occurrence, rowIndex, columnIndex, size) {
    occurrence.badge = createElement("b");
    occurrence.tile = createButton(
      { className: "tile", title: occurrence.graph.narration, onclick: () => this.#selectOccurrence(rowIndex, columnIndex) },
      createThumbnail(occurrence, size),
      createElement("span", { className: "unseen" }, getLabel(occurrence.name)),
      createElement("span", {}, occurrence.badge, createElement("small", {}, `action ${occurrence.graphIndex + 1}`)),
    );
    return occurrence.tile;
  }

  #getNumber({ graph, name }) {
    return this.#store.state.instances[graph.id][name];
  }

  #listRowNumbers() {
    return this.#rows[this.#rowIndex].map((occurrence) => this.#getNumber(occurrence));
  }

  #findUnusedNumber() {
    return Math.max(...this.#listRowNumbers()) + 1;
  }

  #showOccurrence() {
    const { graph, imageUrl } = this.#selectedOccurrence;
    this.#narration.textContent = graph.narration || `${graph.verb} ${graph.noun}`;
    this.#canvas.loadImage(imageUrl);
    this.#player.element.src = graph.video;
  }

  #selectOccurrence(rowIndex, columnIndex) {
    this.#rowIndex = clampValue(rowIndex, 0, this.#rows.length - 1);
    this.#columnIndex = clampValue(columnIndex, 0, this.#rows[this.#rowIndex].length - 1);
    this.#showOccurrence();
    this.renderState();
    this.#selectedOccurrence.tile.scrollIntoView({ block: "nearest" });
  }

  #stepSelection(key) {
    const rowStep = { "↑": -1, "↓": 1 }[key];
    if (rowStep) this.#selectOccurrence(this.#rowIndex + rowStep, 0);
    else this.#selectOccurrence(this.#rowIndex, this.#columnIndex + (key === "→" ? 1 : -1));
  }

  #setNumber(number) {
    this.#store.updateState(({ instances }) => assignInstance(instances, this.#selectedOccurrence, number));
  }

  #cycleNumber() {
    const largerNumbers = this.#listRowNumbers().filter((number) => number > this.#getNumber(this.#selectedOccurrence));
    this.#setNumber(largerNumbers.length ? Math.min(...largerNumbers) : 0);
  }

  /** Later occurrences that were suggested as the selected one's instance get its current number. */
  #applyToLater() {
    const selectedOccurrence = this.#selectedOccurrence;
    const getSuggestion = ({ graph, name }) => graph.instances[name];
    this.#store.updateState(({ instances }) => {
      for (const occurrence of this.#rows[this.#rowIndex].slice(this.#columnIndex + 1)) {
        if (getSuggestion(occurrence) !== getSuggestion(selectedOccurrence)) continue;
        assignInstance(instances, occurrence, this.#getNumber(selectedOccurrence));
      }
    });
  }
}
