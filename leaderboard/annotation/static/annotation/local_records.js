// Work that the site has not acknowledged, by task id. It is mirrored to localStorage to survive the tab.

export class LocalRecords {
  /** Whether localStorage is unavailable or full, so that closing the tab would lose records. */
  isVolatile = false;
  #records = new Map();
  #prefix;

  constructor(prefix) {
    this.#prefix = prefix;
    this.#accessStorage(() => {
      for (const [key, text] of Object.entries(localStorage)) {
        if (key.startsWith(prefix)) this.#records.set(Number(key.slice(prefix.length)), JSON.parse(text));
      }
    });
  }

  getRecord(taskId) {
    return this.#records.get(taskId);
  }

  listTaskIds() {
    return [...this.#records.keys()];
  }

  setRecord(taskId, record) {
    this.#records.set(taskId, record);
    this.#accessStorage(() => localStorage.setItem(this.#prefix + taskId, JSON.stringify(record)));
  }

  deleteRecord(taskId) {
    this.#records.delete(taskId);
    this.#accessStorage(() => localStorage.removeItem(this.#prefix + taskId));
  }

  #accessStorage(operation) {
    try {
      operation();
    } catch {
      this.isVolatile = true;
    }
  }
}
