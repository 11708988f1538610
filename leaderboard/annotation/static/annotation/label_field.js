// A text field that completes labels from a vocabulary: an ARIA combobox.

import { createElement, createKeyHint } from "./dom.js";
import { findCompletions, getLabel, splitObjectName } from "./labels.js";

const MAX_OPTION_COUNT = 7;
let fieldCount = 0;

/** Return the mark of a label outside train's vocabulary. */
export function createNewLabelTag() {
  const title = "Not in train's vocabulary. The generation tracks skip this graph.";
  return createElement("span", { className: "tag warning new-label", title }, " new");
}

export class LabelField {
  #options = [];
  #activeIndex = 0;
  #settings;
  #listbox;
  #tag = createNewLabelTag();

  /**
   * `onChange(value)` is called when the user leaves the field, and `onAccept()` after Enter or a click on an
   * option. With `isObjectName`, the value may have an instance suffix.
   */
  constructor(settings) {
    const { label, key, maxLength } = (this.#settings = settings);
    const id = `label-field-${++fieldCount}`;
    this.#listbox = createElement("ul", { id: `${id}-options`, role: "listbox", ariaLabel: `${label} options` });
    this.input = createElement("input", {
      id,
      maxLength,
      type: "text",
      role: "combobox",
      ariaAutoComplete: "list",
      autocomplete: "off",
      spellcheck: false,
      oninput: () => this.#updateOptions(),
      onkeydown: (event) => this.#handleKey(event),
      onblur: () => {
        this.setValue(this.getValue());
        settings.onChange?.(this.input.value);
      },
    });
    this.input.setAttribute("aria-controls", this.#listbox.id);
    const labelElement = createElement("label", { htmlFor: id }, label);
    const heading = createElement("div", {}, labelElement, key && createKeyHint(key), this.#tag);
    this.element = createElement("div", { className: "label-field" }, heading, this.input, this.#listbox);
    this.setValue("");
  }

  getValue() {
    const { label, suffix } = splitObjectName(this.input.value);
    return label && label + (this.#settings.isObjectName ? suffix : "");
  }

  setValue(value) {
    this.input.value = value;
    this.#tag.hidden = !value || this.#settings.vocabulary.includes(getLabel(value));
    this.#showOptions([], 0);
  }

  focusInput() {
    this.input.focus();
    this.input.select();
  }

  #updateOptions() {
    const query = getLabel(this.input.value);
    const options = query ? findCompletions(this.#settings.vocabulary, query).slice(0, MAX_OPTION_COUNT) : [];
    if (query && !options.includes(query)) options.push(query);
    this.#showOptions(options, 0);
  }

  #showOptions(options, activeIndex) {
    this.#options = options;
    this.#activeIndex = activeIndex;
    const items = options.map((option, index) => {
      const onmousedown = (event) => {
        event.preventDefault();
        this.#selectOption(index);
        this.#settings.onAccept();
      };
      const properties = { id: `${this.#listbox.id}-${index}`, role: "option", onmousedown };
      const tag = !this.#settings.vocabulary.includes(option) && createNewLabelTag();
      return createElement("li", { ...properties, ariaSelected: String(index === activeIndex) }, option, tag);
    });
    this.#listbox.replaceChildren(...items);
    this.#listbox.hidden = !items.length;
    this.input.ariaExpanded = String(items.length > 0);
    this.input.ariaActiveDescendantElement = items[activeIndex] ?? null;
  }

  #selectOption(index) {
    if (this.#options.length) this.setValue(this.#options[index] + splitObjectName(this.input.value).suffix);
  }

  #handleKey(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const optionCount = this.#options.length;
    if (step && optionCount) {
      event.preventDefault();
      this.#showOptions(this.#options, (this.#activeIndex + step + optionCount) % optionCount);
    } else if (event.key === "Tab") {
      this.#selectOption(this.#activeIndex);
    } else if (event.key === "Enter") {
      event.preventDefault();
      this.#selectOption(this.#activeIndex);
      this.#settings.onAccept();
    } else if (event.key === "Escape") {
      this.#settings.onCancel();
    }
  }
}
