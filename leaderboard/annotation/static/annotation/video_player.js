// A video with keyboard commands for playback.

import { createElement } from "./dom.js";
import { MEDIA_RETRY_DELAY_MS } from "./frame_canvas.js";
import { clampValue } from "./geometry.js";

const PLAYBACK_RATES = [0.25, 0.5, 1, 2, 4, 8];

export class VideoPlayer {
  #retryTimer;
  commands = [
    { label: "Play or pause", shortLabel: "Play", keys: ["Space"], run: () => this.togglePlayback() },
    { label: "Play slower or faster", keys: [",", "."], run: (key) => this.#stepRate(key === "." ? 1 : -1) },
  ];

  /** `properties` are assigned to the video element. */
  constructor(url, { playbackRate = 1, ...properties } = {}) {
    const defaults = { ariaLabel: "Video", muted: true, controls: true, playsInline: true, preload: "auto" };
    this.element = createElement("video", { ...defaults, ...properties, src: url });
    this.element.onerror = () => (this.#retryTimer = setTimeout(() => this.#reloadVideo(), MEDIA_RETRY_DELAY_MS));
    // A focused video would also handle the page's shortcuts, such as Space.
    this.element.onpointerleave = () => this.element.blur();
    const options = PLAYBACK_RATES.map((rate) => new Option(`${rate}×`, rate));
    this.rateSelect = createElement("select", { ariaLabel: "Playback speed", className: "playback-rate" }, options);
    this.rateSelect.onchange = () => {
      this.#setRate(Number(this.rateSelect.value));
      this.rateSelect.blur(); // A focused select disables the shortcuts.
    };
    this.#setRate(playbackRate);
  }

  startPlayback() {
    this.element.play().catch(() => {}); // Rejected if a pause interrupts it.
  }

  togglePlayback() {
    if (this.element.paused) this.startPlayback();
    else this.element.pause();
  }

  releaseResources() {
    clearTimeout(this.#retryTimer);
    this.element.onerror = null;
    this.element.removeAttribute("src");
    this.element.load();
  }

  #reloadVideo() {
    const { currentTime } = this.element;
    this.element.load();
    this.element.currentTime = currentTime;
  }

  #setRate(rate) {
    this.element.playbackRate = this.element.defaultPlaybackRate = this.rateSelect.value = rate;
  }

  #stepRate(step) {
    this.#setRate(PLAYBACK_RATES[clampValue(this.rateSelect.selectedIndex + step, 0, PLAYBACK_RATES.length - 1)]);
  }
}
