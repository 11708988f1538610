// Shows the current task of a TaskQueue in the editor of its kind.
//
// An editor module exports `createInitialState(task)` and a class `Editor(task, store, {vocabulary, limits})`
// with `title`, `element`, `commands`, `renderState()`, `findError()`, `buildResult()` and `releaseResources()`,
// and optionally `findWarning()` and `startPlayback()`.

import { createCommandButton, describeCommands, dispatchShortcut } from "./commands.js";
import { setMessage } from "./dom.js";
import * as annotate from "./editors/annotate.js";
import * as compare from "./editors/compare.js";
import * as link from "./editors/link.js";
import * as mark from "./editors/mark.js";
import * as validate from "./editors/validate.js";
import { StateStore } from "./state_store.js";

const EDITOR_MODULES = { annotate, compare, link, mark, validate };
/** An unchanged task ignores a submit for this long, so that a double press cannot submit it unseen. */
const SUBMIT_DEBOUNCE_MS = 500;

const getElement = (id) => document.getElementById(id);

export class Workspace {
  #queue;
  #limits;
  /** `{task, store, editor}` by task. A preloaded task's editor is built off screen, which loads its media. */
  #views = new Map();
  #view;
  #displayTime = 0;
  #displayedWarning = "";
  #buttons;
  #commands = {
    undo: {
      label: "Undo",
      shortLabel: "Undo",
      keys: ["Ctrl+Z"],
      canRepeat: true,
      run: () => this.#view?.store.undoChange(),
    },
    redo: {
      label: "Redo",
      shortLabel: "Redo",
      keys: ["Ctrl+Y", "Ctrl+Shift+Z"],
      canRepeat: true,
      run: () => this.#view?.store.redoChange(),
    },
    help: { label: "Show this guide", shortLabel: "Help", keys: ["?"], run: () => this.#showHelp() },
    skip: { label: "Skip this task", shortLabel: "Skip", keys: ["Shift+S"], run: () => this.#skipTask() },
    submit: { label: "Submit", shortLabel: "Submit", keys: ["Enter", "Ctrl+Enter"], run: () => this.#submitTask() },
  };

  constructor(queue, limits) {
    this.#queue = queue;
    this.#limits = limits;
    this.#buttons = Object.fromEntries(
      Object.entries(this.#commands).map(([name, command]) => [name, createCommandButton(command)]),
    );
    this.#buttons.submit.classList.remove("quiet");
    getElement("task-commands").append(...Object.values(this.#buttons));
    queue.addEventListener("change", () => this.#renderQueue());
    queue.addEventListener("refusal", ({ detail }) => setMessage(getElement("task-message"), detail));
    document.addEventListener("keydown", (event) => {
      if (!getElement("help").open) dispatchShortcut(event, this.#listCommands());
    });
    // A clicked button must not keep the focus, because Enter would press it again instead of submitting.
    document.querySelector("main").addEventListener("mousedown", (event) => {
      if (!event.target.closest("button")) return;
      event.preventDefault();
      document.activeElement.blur();
    });
    this.#renderStatus();
  }

  #listCommands() {
    return [...(this.#view?.editor.commands ?? []), ...Object.values(this.#commands)];
  }

  #createView(task) {
    const { createInitialState, Editor } = EDITOR_MODULES[task.kind];
    const store = new StateStore(this.#queue.getDraftState(task) ?? createInitialState(task));
    const editor = new Editor(task, store, { vocabulary: this.#queue.vocabulary, limits: this.#limits });
    store.addEventListener("change", () => {
      this.#clearMessage();
      this.#queue.saveDraft(task, store.state);
      editor.renderState();
    });
    editor.renderState();
    return { task, store, editor };
  }

  #renderQueue() {
    const { tasks } = this.#queue;
    for (const task of tasks) {
      if (!this.#views.has(task)) this.#views.set(task, this.#createView(task));
    }
    if (this.#view?.task !== tasks[0]) this.#showView(this.#views.get(tasks[0]));
    for (const [task, { editor }] of this.#views) {
      if (tasks.includes(task)) continue;
      this.#views.delete(task);
      setTimeout(() => editor.releaseResources(), SUBMIT_DEBOUNCE_MS); // After the next task is painted.
    }
    this.#renderStatus();
  }

  #showView(view) {
    this.#view = view;
    this.#displayTime = performance.now();
    getElement("task").replaceChildren(view?.editor.element ?? "");
    getElement("task").dataset.taskId = view?.task.id ?? "";
    getElement("task-title").textContent = view?.editor.title ?? "";
    view?.editor.startPlayback?.();
  }

  #renderStatus() {
    const { error, hasUnsentWork, isExhausted, isVolatile, submittedCount, tasks } = this.#queue;
    const localStatus = isVolatile ? "Not saved: keep this tab open" : "Saved in this browser";
    const pendingStatus = error ? localStatus : "Saving…";
    setMessage(getElement("save-status"), hasUnsentWork ? pendingStatus : "Saved");
    getElement("save-status").className = `tag ${error && hasUnsentWork ? "warning" : ""}`;
    setMessage(getElement("submitted-count"), submittedCount === null ? "" : `${submittedCount} submitted`);

    const leaseMessage = tasks[0]?.leaseError && `${tasks[0].leaseError} Press Skip to continue.`;
    setMessage(getElement("connection-error"), (error && describeError(error)) || leaseMessage || "");
    const placeholder = isExhausted
      ? "There is no task for you now. This page continues when one is available."
      : "Loading your next task…";
    setMessage(getElement("placeholder"), tasks.length ? "" : placeholder);
    getElement("task").dataset.preloadedTaskId = tasks[1]?.id ?? "";

    this.#buttons.undo.disabled = !this.#view?.store.canUndo;
    this.#buttons.redo.disabled = !this.#view?.store.canRedo;
    this.#buttons.skip.disabled = this.#buttons.submit.disabled = !this.#view;
  }

  #clearMessage() {
    this.#displayedWarning = "";
    setMessage(getElement("task-message"), "");
  }

  #isRepeatedInput() {
    return !this.#view.store.canUndo && performance.now() - this.#displayTime < SUBMIT_DEBOUNCE_MS;
  }

  #submitTask() {
    document.activeElement.blur(); // Commits the text of a focused field.
    if (!this.#view || this.#isRepeatedInput()) return;
    const { editor } = this.#view;
    const error = editor.findError();
    if (error) return setMessage(getElement("task-message"), error);
    const warning = editor.findWarning?.();
    if (warning && warning !== this.#displayedWarning) {
      this.#displayedWarning = warning;
      return setMessage(getElement("task-message"), `${warning} Submit again if that is correct.`);
    }
    this.#clearMessage();
    this.#queue.submitResult(editor.buildResult());
  }

  /** A lost task is only released, so that it returns with its draft if it becomes available. */
  #skipTask() {
    if (!this.#view || this.#isRepeatedInput()) return;
    const { task } = this.#view;
    const discardsDraft = !task.leaseError && this.#queue.getDraftState(task);
    if (discardsDraft && !confirm("Skip this task and discard your work on it?")) return;
    this.#clearMessage();
    this.#queue.releaseTask(!task.leaseError);
  }

  #showHelp() {
    for (const section of getElement("help").querySelectorAll("[data-kind]")) {
      section.hidden = Boolean(this.#view) && section.dataset.kind !== this.#view.task.kind;
    }
    const escapeCommand = { label: "Leave a field", keys: ["Escape"] };
    getElement("shortcut-list").replaceChildren(...describeCommands([...this.#listCommands(), escapeCommand]));
    getElement("help").showModal();
  }
}

function describeError(error) {
  if ([401, 403].includes(error.status)) return "You were signed out. Sign in in another tab to continue here.";
  return error.isRetryable ? `${error.message} You can continue: this page retries.` : error.message;
}
