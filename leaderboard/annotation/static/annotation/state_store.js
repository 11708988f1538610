// A task's state, which is JSON, with its undo history.

const MAX_HISTORY_LENGTH = 200;

/** Dispatches `change` after each update, undo and redo. */
export class StateStore extends EventTarget {
  #undoStack = [];
  #redoStack = [];
  #lastMergeKey = null;

  constructor(state) {
    super();
    this.state = state;
  }

  get canUndo() {
    return this.#undoStack.length > 0;
  }

  get canRedo() {
    return this.#redoStack.length > 0;
  }

  /** Apply `mutate` to a copy of the state. Consecutive updates with one `mergeKey` are one undo step. */
  updateState(mutate, mergeKey = null) {
    const state = structuredClone(this.state);
    mutate(state);
    if (JSON.stringify(state) === JSON.stringify(this.state)) return;
    if (mergeKey === null || mergeKey !== this.#lastMergeKey) {
      this.#undoStack = [...this.#undoStack, this.state].slice(-MAX_HISTORY_LENGTH);
    }
    this.#redoStack = [];
    this.#setState(state, mergeKey);
  }

  undoChange() {
    this.#restoreState(this.#undoStack, this.#redoStack);
  }

  redoChange() {
    this.#restoreState(this.#redoStack, this.#undoStack);
  }

  #restoreState(sourceStack, targetStack) {
    if (!sourceStack.length) return;
    targetStack.push(this.state);
    this.#setState(sourceStack.pop(), null);
  }

  #setState(state, mergeKey) {
    this.state = state;
    this.#lastMergeKey = mergeKey;
    this.dispatchEvent(new Event("change"));
  }
}
