// Mark: the key frames and the narration of each action in a clip, and the clip's summary.

import { FRAME_KEYS } from "../action_viewer.js";
import { createToolbar } from "../commands.js";
import { createButton, createElement, createKeyHint, replaceChildren, setInputValue } from "../dom.js";
import { FrameStepper } from "../frame_stepper.js";
import { clampValue } from "../geometry.js";
import { FRAME_NAMES } from "../graph.js";
import { createLayout } from "./layout.js";

export function createInitialState() {
  return { actions: [], summary: "" };
}

function hasAllFrames(action) {
  return FRAME_NAMES.every((frame) => action[frame] !== null);
}

/** Return what is wrong with `action`, as the end of a sentence, or "". */
function findActionError(action) {
  const missingFrame = FRAME_NAMES.find((frame) => action[frame] === null);
  if (missingFrame) return `has no ${missingFrame.toUpperCase()} frame`;
  if (action.pre > action.pnr || action.pnr > action.post) return "needs PRE ≤ PNR ≤ POST";
  return action.narration.trim() ? "" : "has no narration";
}

export class Editor {
  title = "Mark";
  #task;
  #store;
  #stepper;
  /** An index into the actions. At their length, the next mark or narration starts a new action. */
  #selectedIndex;
  #heading = createElement("h2");
  #actionList = createElement("ol", { className: "item-list action-list", ariaLabel: "Actions" });
  #markers = createElement("div", { className: "markers" });
  #keyFrames = createElement("div", { className: "key-frames" });
  #narrationInput;
  #summaryInput;

  constructor(task, store, { limits }) {
    [this.#task, this.#store, this.#stepper] = [task, store, new FrameStepper(task)];
    const incompleteIndex = this.#actions.findIndex(findActionError);
    this.#selectedIndex = incompleteIndex < 0 ? this.#actions.length : incompleteIndex;
    this.#narrationInput = createElement("input", {
      type: "text",
      dir: "auto",
      maxLength: limits.narrationLength,
      placeholder: "#C C cuts the tomato with a knife",
      oninput: ({ target }) => this.#updateAction({ narration: target.value }, `narration ${this.#selectedIndex}`),
      onkeydown: (event) => this.#handleNarrationKey(event),
    });
    this.#summaryInput = createElement("textarea", {
      rows: 3,
      dir: "auto",
      maxLength: limits.summaryLength,
      oninput: ({ target }) => store.updateState((state) => (state.summary = target.value), "summary"),
    });
    const [markCommands, actionCommands] = [this.#createMarkCommands(), this.#createActionCommands()];
    this.commands = [...markCommands, ...actionCommands, ...this.#stepper.commands];
    const toolbar = createToolbar([...this.#stepper.commands, ...markCommands]);
    toolbar.append(...this.#stepper.statusElements);
    this.#stepper.timeline.append(this.#markers);
    this.element = createLayout(
      [this.#stepper.player.element, this.#stepper.timeline, toolbar],
      [
        this.#heading,
        this.#keyFrames,
        createElement("label", {}, "Narration", createKeyHint("N"), this.#narrationInput),
        createToolbar(actionCommands),
        this.#actionList,
        createElement("label", {}, "Summary of the clip", createKeyHint("S"), this.#summaryInput),
      ],
    );
  }

  get #actions() {
    return this.#store.state.actions;
  }

  renderState() {
    this.#selectedIndex = Math.min(this.#selectedIndex, this.#actions.length);
    const action = this.#actions[this.#selectedIndex];
    this.#heading.textContent = action ? `Action ${this.#selectedIndex + 1}` : "New action";
    setInputValue(this.#narrationInput, action?.narration ?? "");
    setInputValue(this.#summaryInput, this.#store.state.summary);
    this.#renderKeyFrames(action);
    replaceChildren(this.#actionList, this.#actions.map((item, index) => this.#createActionRow(item, index)));
    this.#markers.replaceChildren(...this.#actions.filter(hasAllFrames).map((item) => this.#createMarker(item)));
  }

  findError() {
    const index = this.#actions.findIndex(findActionError);
    if (index >= 0) {
      this.#selectAction(index);
      return `Action ${index + 1} ${findActionError(this.#actions[index])}.`;
    }
    return this.#actions.length && !this.#store.state.summary.trim() ? "Write the clip's summary." : "";
  }

  findWarning() {
    return this.#actions.length ? "" : "You have marked no action in this clip.";
  }

  buildResult() {
    return this.#store.state;
  }

  releaseResources() {
    this.#stepper.player.releaseResources();
  }

  #createMarkCommands() {
    return FRAME_NAMES.map((frame, index) => ({
      label: `Mark this frame as ${frame.toUpperCase()}`,
      shortLabel: `Mark ${frame.toUpperCase()}`,
      keys: [FRAME_KEYS[index]],
      run: () => this.#markFrame(frame),
    }));
  }

  #createActionCommands() {
    const jumpKeys = FRAME_KEYS.map((key) => `Shift+${key}`);
    return [
      { label: "Go to the action's PRE, PNR or POST", keys: jumpKeys, run: (key) => this.#seekToMark(FRAME_NAMES[jumpKeys.indexOf(key)]) },
      { label: "Write the narration; Enter finishes the action", keys: ["N"], run: () => this.#narrationInput.focus() },
      { label: "Write the summary", keys: ["S"], run: () => this.#summaryInput.focus() },
      { label: "Start a new action", shortLabel: "New action", keys: ["A"], run: () => this.#selectAction(this.#actions.length) },
      { label: "Remove the selected action", shortLabel: "Remove", keys: ["X"], run: () => this.#removeAction() },
      { label: "Select the previous or next action", keys: ["↑", "↓"], run: (key) => this.#selectAction(this.#selectedIndex + (key === "↓" ? 1 : -1)) },
    ];
  }

  #renderKeyFrames(action) {
    const numbers = FRAME_NAMES.map((frame) => action?.[frame] ?? null);
    if (this.#keyFrames.dataset.numbers === String(numbers)) return; // Typing must not reload the images.
    this.#keyFrames.dataset.numbers = numbers;
    const buttons = FRAME_NAMES.map((frame, index) => {
      const number = numbers[index];
      const src = this.#task.frame_template.replace("{number}", number);
      const image = number === null ? createElement("span") : createElement("img", { alt: "", src });
      const properties = { disabled: number === null, onclick: () => this.#seekToMark(frame) };
      return createButton(properties, image, `${frame.toUpperCase()} ${number ?? "–"}`);
    });
    replaceChildren(this.#keyFrames, buttons);
  }

  #createActionRow(action, index) {
    const error = findActionError(action);
    const button = createButton(
      { ariaCurrent: String(index === this.#selectedIndex), onclick: () => this.#selectAction(index) },
      createElement("span", { className: "muted" }, `${index + 1}. `),
      createElement("span", { dir: "auto" }, action.narration),
      error ? createElement("span", { className: "tag warning" }, error) : createElement("small", {}, ` ${action.pnr}`),
    );
    return createElement("li", {}, button);
  }

  #createMarker({ pre, post }) {
    const formatShare = (frameCount) => `${(100 * frameCount) / this.#task.frame_count}%`;
    const style = { left: formatShare(pre - this.#task.first_frame), width: formatShare(Math.max(post - pre, 0) + 1) };
    return createElement("span", { style });
  }

  #selectAction(index) {
    this.#selectedIndex = clampValue(index, 0, this.#actions.length);
    this.renderState();
    this.#seekToMark("pnr");
    this.#actionList.children[Math.min(this.#selectedIndex, this.#actions.length - 1)]?.scrollIntoView({ block: "nearest" });
  }

  #seekToMark(frame) {
    const number = this.#actions[this.#selectedIndex]?.[frame] ?? null;
    if (number !== null) this.#stepper.seekToFrame(number);
  }

  #updateAction(changes, mergeKey = null) {
    this.#store.updateState(({ actions }) => {
      actions[this.#selectedIndex] ??= { pre: null, pnr: null, post: null, narration: "" };
      Object.assign(actions[this.#selectedIndex], changes);
    }, mergeKey);
  }

  #markFrame(frame) {
    const number = this.#stepper.getFrameNumber();
    this.#stepper.seekToFrame(number);
    this.#updateAction({ [frame]: number });
    const action = this.#actions[this.#selectedIndex];
    if (hasAllFrames(action) && !action.narration) this.#narrationInput.focus();
  }

  #removeAction() {
    this.#store.updateState(({ actions }) => actions.splice(this.#selectedIndex, 1));
    this.#selectAction(this.#actions.length);
  }

  #handleNarrationKey(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    this.#narrationInput.blur();
    const action = this.#actions[this.#selectedIndex];
    if (action && !findActionError(action)) this.#selectAction(this.#actions.length);
  }
}
