// The form that adds an edge to a graph, or changes one.

import { createButton, createElement, setMessage } from "../dom.js";
import { findEdgeError, listObjectNames, VERB_NODE } from "../graph.js";
import { LabelField } from "../label_field.js";

export class EdgeForm {
  #sources = [];
  #sourceSelect = createElement("select");
  #errorMessage = createElement("p", { className: "errorlist", role: "alert" });
  #relationField;
  #targetField;
  #onSave;

  constructor({ vocabulary, limits }) {
    const settings = { maxLength: limits.labelLength, onCancel: () => this.closeForm() };
    this.#relationField = new LabelField({
      ...settings,
      label: "Preposition",
      vocabulary: vocabulary.relations,
      onAccept: () => this.#targetField.focusInput(),
    });
    this.#targetField = new LabelField({
      ...settings,
      label: "Object",
      vocabulary: vocabulary.objects,
      isObjectName: true,
      onAccept: () => this.#saveEdge(),
    });
    this.element = createElement(
      "div",
      { className: "edge-form", hidden: true },
      createElement("label", {}, "Starts at", this.#sourceSelect),
      createElement("div", { className: "field-pair" }, this.#relationField.element, this.#targetField.element),
      this.#errorMessage,
      createElement(
        "div",
        { className: "commands" },
        createButton({ onclick: () => this.#saveEdge() }, "Save edge"),
        createButton({ onclick: () => this.closeForm() }, "Cancel"),
      ),
    );
  }

  get hasUnsavedText() {
    return !this.element.hidden && Boolean(this.#relationField.getValue() || this.#targetField.getValue());
  }

  /** Show `edge` of `graph`. `onSave` gets the new edge. */
  openForm(graph, edge, onSave) {
    this.#onSave = onSave;
    // A triplet that starts at the verb's label is the verb's, so an object with that name cannot be a source.
    const objectNames = listObjectNames(graph).filter((name) => name && name !== graph.verb);
    this.#sources = [VERB_NODE, ...objectNames];
    this.#sourceSelect.replaceChildren(...this.#sources.map((name) => new Option(name ?? `${graph.verb} (verb)`)));
    this.#sourceSelect.selectedIndex = Math.max(0, this.#sources.indexOf(edge.source));
    this.#relationField.setValue(edge.relation);
    this.#targetField.setValue(edge.target);
    setMessage(this.#errorMessage, "");
    this.element.hidden = false;
    this.#relationField.focusInput();
  }

  closeForm() {
    if (this.element.contains(document.activeElement)) document.activeElement.blur();
    this.element.hidden = true;
  }

  #saveEdge() {
    const edge = {
      source: this.#sources[this.#sourceSelect.selectedIndex],
      relation: this.#relationField.getValue(),
      target: this.#targetField.getValue(),
    };
    const error = findEdgeError(edge);
    setMessage(this.#errorMessage, error);
    if (error) return;
    this.closeForm();
    this.#onSave(edge);
  }
}
