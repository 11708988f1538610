// Claims and preloads tasks, and sends drafts and results.
//
// Drafts and results are first written to LocalRecords. One loop then sends one request at a time and retries
// failures, so the page never waits for the network, and a draft cannot overtake its task's result.

import { ApiError } from "./api.js";
import { LocalRecords } from "./local_records.js";

const DRAFT_FORMAT = "workspace-1";
const DRAFT_DELAY_MS = 400;
const RETRY_DELAY_MS = 2000;
const POLL_INTERVAL_MS = 10_000;
const LEASE_RENEWAL_INTERVAL_MS = 5 * 60_000;
const MAX_LOADED_TASK_COUNT = 2;

/** Dispatches `change` when a public field changes, and `refusal` with a message when a result is refused. */
export class TaskQueue extends EventTarget {
  /** The task on screen, then the preloaded one. The queue adds the field `leaseError` to a lost task. */
  tasks = [];
  vocabulary = null;
  submittedCount = null;
  /** The ApiError that interrupted the loop, or null. */
  error = null;
  /** Whether the last claim returned no task. */
  isExhausted = false;

  #api;
  #drafts;
  #completions;
  /** Ids of tasks that left the queue without a result, and whose drafts are still to be sent. */
  #abandonedTaskIds = new Set();
  #isRunning = false;
  #timer;
  #isRenewalDue = false;
  #lastRenewalTime = 0;

  constructor(api, storagePrefix) {
    super();
    this.#api = api;
    this.#drafts = new LocalRecords(`${storagePrefix}draft/`);
    this.#completions = new LocalRecords(`${storagePrefix}completion/`);
  }

  get hasUnsentWork() {
    return this.#completions.listTaskIds().length > 0 || this.#findUnsentDraftId() !== undefined;
  }

  get isVolatile() {
    return this.#drafts.isVolatile || this.#completions.isVolatile;
  }

  /** Return the state in the newest draft of `task`, or undefined. Other clients' drafts are ignored. */
  getDraftState(task) {
    return this.#selectDraft(task)?.state;
  }

  saveDraft(task, state) {
    // Later than the draft that it replaces, even if that came from a computer whose clock is ahead.
    const savedAt = Math.max(Date.now(), (this.#selectDraft(task)?.savedAt ?? 0) + 1);
    task.draft = { format: DRAFT_FORMAT, subject: getSubject(task), savedAt, state };
    this.#drafts.setRecord(task.id, task.draft);
    this.#scheduleRun(DRAFT_DELAY_MS);
    this.#notifyListeners();
  }

  submitResult(result) {
    this.#completeTask({ isResult: true, body: result });
  }

  /** Release the current task. With `skip`, it never comes back. */
  releaseTask(skip) {
    this.#completeTask({ isResult: false, body: { skip } });
  }

  /** Renew the lease if it is due. Watching a long clip changes no draft, which would renew it. */
  recordActivity() {
    if (this.#isRenewalDue || Date.now() - this.#lastRenewalTime < LEASE_RENEWAL_INTERVAL_MS) return;
    this.#isRenewalDue = true;
    this.#scheduleRun(0);
  }

  /** Send the current draft and release the preloaded task, with requests that outlive the page. */
  flushOnExit() {
    const [task, preloadedTask] = this.tasks;
    const sendRequest = (...request) => this.#api.sendRequest(...request, { keepalive: true }).catch(() => {});
    const draft = task && this.#drafts.getRecord(task.id);
    if (draft) sendRequest("PUT", `tasks/${task.id}/draft/`, { draft });
    if (preloadedTask) sendRequest("POST", `tasks/${preloadedTask.id}/release/`, {});
  }

  /** Send requests until none is needed or one fails. */
  async runRequests() {
    if (this.#isRunning) return;
    this.#isRunning = true;
    clearTimeout(this.#timer);
    try {
      for (let request; (request = this.#startNextRequest()); ) {
        await request;
        this.error = null;
        this.#notifyListeners();
      }
      if (this.isExhausted) this.#schedulePoll();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.error = error;
      if (!error.isRetryable) this.#abandonedTaskIds.clear(); // Their drafts would block every later claim.
      this.#scheduleRun(error.isRetryable ? RETRY_DELAY_MS : POLL_INTERVAL_MS);
      this.#notifyListeners();
    } finally {
      this.#isRunning = false;
    }
  }

  #startNextRequest() {
    if (!this.vocabulary) return this.#loadVocabulary();
    const [completedTaskId] = this.#completions.listTaskIds();
    if (completedTaskId !== undefined) return this.#sendCompletion(completedTaskId);
    const draftTaskId = this.#findUnsentDraftId();
    if (draftTaskId !== undefined) return this.#sendDraft(draftTaskId);
    if (this.#isRenewalDue && this.tasks.length) return this.#renewLease(this.tasks[0].id, "POST", "lease/");
    if (this.tasks.length < MAX_LOADED_TASK_COUNT && !this.isExhausted) return this.#claimTask();
    if (this.submittedCount === null) return this.#loadSubmittedCount();
    return null;
  }

  async #loadVocabulary() {
    this.vocabulary = await this.#api.sendRequest("GET", "vocabulary/");
  }

  async #loadSubmittedCount() {
    this.submittedCount = (await this.#api.sendRequest("GET", "progress/")).submitted_count;
  }

  async #claimTask() {
    const completionCount = this.#completions.listTaskIds().length;
    const task = await this.#api.sendRequest("POST", "claim/", { held: this.tasks.map(({ id }) => id) });
    // A task that was completed during the request can make another available.
    this.isExhausted = !task && this.#completions.listTaskIds().length === completionCount;
    if (!task) return;
    if (!this.tasks.length) this.#recordRenewal();
    if (this.#selectDraft(task) !== this.#drafts.getRecord(task.id)) this.#drafts.deleteRecord(task.id);
    this.#abandonedTaskIds.delete(task.id);
    this.tasks.push(task);
  }

  async #sendDraft(taskId) {
    const draft = this.#drafts.getRecord(taskId);
    await this.#renewLease(taskId, "PUT", "draft/", { draft });
    if (this.#drafts.getRecord(taskId) === draft) this.#drafts.deleteRecord(taskId);
    if (this.#abandonedTaskIds.has(taskId)) {
      await this.#api.sendRequest("POST", `tasks/${taskId}/release/`, {});
      this.#abandonedTaskIds.delete(taskId);
    }
  }

  async #renewLease(taskId, method, path, body) {
    let leaseError = "";
    try {
      await this.#api.sendRequest(method, `tasks/${taskId}/${path}`, body);
    } catch (error) {
      if (error.status !== 409) throw error;
      leaseError = error.message;
    }
    const task = this.tasks.find(({ id }) => id === taskId);
    if (task) task.leaseError = leaseError;
    if (task === this.tasks[0]) this.#recordRenewal();
  }

  async #sendCompletion(taskId) {
    const { isResult, body } = this.#completions.getRecord(taskId);
    try {
      await this.#api.sendRequest("POST", `tasks/${taskId}/${isResult ? "" : "release/"}`, body);
      if (isResult || body.skip) this.#drafts.deleteRecord(taskId);
      else this.#abandonedTaskIds.add(taskId);
      if (isResult && this.submittedCount !== null) this.submittedCount += 1;
    } catch (error) {
      if (error.isRetryable) throw error;
      await this.#handleRefusal(taskId, error);
    }
    this.#completions.deleteRecord(taskId);
    this.isExhausted = false;
  }

  /** Put a task with an invalid result back on screen. The draft of a lost task is kept on the site. */
  async #handleRefusal(taskId, error) {
    const isLost = [404, 409].includes(error.status);
    if (error.status === 409) this.#abandonedTaskIds.add(taskId);
    if (!isLost) this.tasks.unshift(await this.#api.sendRequest("GET", `tasks/${taskId}/`));
    this.#notifyListeners();
    const prefix = isLost ? "Your previous result was not counted." : "This task was not accepted.";
    this.dispatchEvent(new CustomEvent("refusal", { detail: `${prefix} ${error.message}` }));
  }

  #completeTask(completion) {
    this.#completions.setRecord(this.tasks.shift().id, completion);
    this.isExhausted = false;
    this.#isRenewalDue = true; // The lease of the preloaded task may have expired.
    this.#notifyListeners();
    this.#scheduleRun(0);
  }

  #findUnsentDraftId() {
    const taskIds = [...this.tasks.map(({ id }) => id), ...this.#abandonedTaskIds];
    return taskIds.find((taskId) => this.#drafts.getRecord(taskId));
  }

  #selectDraft(task) {
    return [this.#drafts.getRecord(task.id), task.draft]
      .filter((draft) => draft?.format === DRAFT_FORMAT && draft.subject === getSubject(task))
      .toSorted((first, second) => second.savedAt - first.savedAt)[0];
  }

  #recordRenewal() {
    this.#isRenewalDue = false;
    this.#lastRenewalTime = Date.now();
  }

  #scheduleRun(delayMs) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.runRequests(), delayMs);
  }

  /** A hidden tab does not poll, because it would lease tasks that nobody works on. */
  #schedulePoll() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.isExhausted = document.hidden;
      this.runRequests();
    }, POLL_INTERVAL_MS);
  }

  #notifyListeners() {
    this.dispatchEvent(new Event("change"));
  }
}

/** Return what `task` is about. Restoring a backup can give a task id to another subject. */
function getSubject(task) {
  return `${task.kind} ${task.video ?? task.clip}`;
}
