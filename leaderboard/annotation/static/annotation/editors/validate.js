// Validate: the questions on which an action's annotators disagree, and the review of a corrected pair.

import { ActionViewer } from "../action_viewer.js";
import { createToolbar, DIGIT_KEYS } from "../commands.js";
import { clampValue } from "../geometry.js";
import { createChoiceGroup, createLayout, createNarration, showChoice } from "./layout.js";

export function createInitialState() {
  return { answers: {} };
}

export class Editor {
  #questions;
  #store;
  #viewer;
  #groups;
  #activeIndex;

  constructor(task, store) {
    [this.#questions, this.#store, this.#viewer] = [task.questions, store, new ActionViewer(task)];
    this.title = task.questions.some(({ kind }) => kind === "action") ? "Review and validate" : "Validate";
    this.#activeIndex = Math.max(0, this.#findUnansweredIndex());
    this.#groups = task.questions.map(({ text, options }, index) =>
      createChoiceGroup(text, options, (optionIndex) => this.#answerQuestion(index, optionIndex)),
    );
    this.commands = [
      {
        label: "Answer the selected question",
        keys: DIGIT_KEYS,
        keyLabel: "1–9",
        run: (key) => this.#answerQuestion(this.#activeIndex, key - 1),
      },
      {
        label: "Select the previous or next question",
        keys: ["↑", "↓"],
        run: (key) => this.#selectQuestion(this.#activeIndex + (key === "↓" ? 1 : -1)),
      },
      ...this.#viewer.commands,
    ];
    this.element = createLayout(
      [this.#viewer.element, createToolbar(this.#viewer.commands)],
      [createNarration(task.narration), ...this.#groups],
    );
  }

  renderState() {
    for (const [index, group] of this.#groups.entries()) {
      showChoice(group, this.#store.state.answers[this.#questions[index].id]);
      group.classList.toggle("active", index === this.#activeIndex);
    }
  }

  findError() {
    const index = this.#findUnansweredIndex();
    if (index < 0) return "";
    this.#selectQuestion(index);
    return `Answer question ${index + 1}: ${this.#questions[index].text}`;
  }

  buildResult() {
    return this.#store.state;
  }

  startPlayback() {
    this.#viewer.player.startPlayback();
  }

  releaseResources() {
    this.#viewer.releaseResources();
  }

  #findUnansweredIndex() {
    return this.#questions.findIndex(({ id }) => !(id in this.#store.state.answers));
  }

  #selectQuestion(index) {
    this.#activeIndex = clampValue(index, 0, this.#questions.length - 1);
    this.#groups[this.#activeIndex].scrollIntoView({ block: "nearest" });
    this.renderState();
  }

  #answerQuestion(index, optionIndex) {
    const { id, options } = this.#questions[index];
    if (optionIndex >= options.length) return;
    this.#store.updateState(({ answers }) => (answers[id] = optionIndex));
    this.#selectQuestion(index + 1);
  }
}
