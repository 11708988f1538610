// Compare: a blind choice between two summaries of a clip.

import { createToolbar } from "../commands.js";
import { VideoPlayer } from "../video_player.js";
import { createChoiceGroup, createLayout, showChoice } from "./layout.js";

const INITIAL_PLAYBACK_RATE = 4;

export function createInitialState() {
  return { choice: null };
}

export class Editor {
  title = "Compare";
  #store;
  #player;
  #group;

  constructor(task, store) {
    this.#store = store;
    this.#player = new VideoPlayer(task.video, { className: "clip-video", playbackRate: INITIAL_PLAYBACK_RATE });
    const selectSummary = (index) => store.updateState((state) => (state.choice = index));
    this.#group = createChoiceGroup(task.question, task.summaries, selectSummary);
    this.#group.classList.add("active");
    this.commands = [
      { label: "Pick the first or the second summary", keys: ["1", "2"], run: (key) => selectSummary(key - 1) },
      ...this.#player.commands,
    ];
    const toolbar = createToolbar(this.commands);
    toolbar.append(this.#player.rateSelect);
    this.element = createLayout([this.#player.element, toolbar], [this.#group]);
  }

  renderState() {
    showChoice(this.#group, this.#store.state.choice);
  }

  findError() {
    return this.#store.state.choice === null ? "Pick one of the summaries." : "";
  }

  buildResult() {
    return this.#store.state;
  }

  startPlayback() {
    this.#player.startPlayback();
  }

  releaseResources() {
    this.#player.releaseResources();
  }
}
