// A clip's video, addressed by frame number. Numbers count from the start of the source video.

import { createElement } from "./dom.js";
import { clampValue } from "./geometry.js";
import { VideoPlayer } from "./video_player.js";

export class FrameStepper {
  #task;
  #slider;
  #position = createElement("span", { className: "frame-position" });

  constructor(task) {
    this.#task = task;
    const onclick = () => this.player.togglePlayback();
    this.player = new VideoPlayer(task.video, { className: "clip-video", controls: false, onclick });
    this.#slider = createElement("input", {
      type: "range",
      ariaLabel: "Frame",
      min: task.first_frame,
      max: task.first_frame + task.frame_count - 1,
      oninput: () => this.seekToFrame(this.#slider.valueAsNumber),
    });
    this.player.element.ontimeupdate = () => this.#renderPosition();
    this.timeline = createElement("div", { className: "timeline" }, this.#slider);
    this.statusElements = [this.player.rateSelect, this.#position];
    const createStepCommand = (label, shortLabel, key, step) => {
      const run = () => this.seekToFrame(this.getFrameNumber() + step);
      return { label, shortLabel, keys: [key], canRepeat: true, run };
    };
    this.commands = [
      ...this.player.commands,
      createStepCommand("Previous frame", "−1", "←", -1),
      createStepCommand("Next frame", "+1", "→", 1),
      createStepCommand("One second back", "", "Shift+←", -Math.round(task.frame_rate)),
      createStepCommand("One second forward", "", "Shift+→", Math.round(task.frame_rate)),
    ];
    this.#renderPosition();
  }

  getFrameNumber() {
    const { first_frame, frame_count, frame_rate } = this.#task;
    return first_frame + Math.min(Math.floor(this.player.element.currentTime * frame_rate), frame_count - 1);
  }

  /** Pause on the frame `number`. Seeking to the middle of its duration makes rounding errors harmless. */
  seekToFrame(number) {
    const { first_frame, frame_count, frame_rate } = this.#task;
    this.player.element.pause();
    this.player.element.currentTime = (clampValue(number - first_frame, 0, frame_count - 1) + 0.5) / frame_rate;
    this.#renderPosition();
  }

  #renderPosition() {
    const number = this.getFrameNumber();
    this.#slider.value = number;
    this.#position.textContent = `Frame ${number} · ${(number / this.#task.frame_rate).toFixed(2)} s`;
  }
}
