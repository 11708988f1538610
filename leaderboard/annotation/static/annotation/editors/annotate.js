// Annotate: the graph and the boxes of one action.

import { ActionViewer } from "../action_viewer.js";
import { ARROW_KEYS, createToolbar, DIGIT_KEYS } from "../commands.js";
import { createButton, createElement, createKeyHint, replaceChildren } from "../dom.js";
import { getObjectColour } from "../frame_canvas.js";
import { clampValue, clipBox } from "../geometry.js";
import * as graphs from "../graph.js";
import { createNewLabelTag, LabelField } from "../label_field.js";
import { getLabel } from "../labels.js";
import { EdgeForm } from "./edge_form.js";
import { createLayout, createNarration } from "./layout.js";

const ARROW_STEPS = { "←": [-1, 0], "→": [1, 0], "↑": [0, -1], "↓": [0, 1] };
/** An arrow key moves or resizes a box by this share of the frame's width. */
const ARROW_STEP_SHARE = 1 / 250;
/** The selected index of the direct object. Other values are indices into the edges. */
const DIRECT_OBJECT_INDEX = -1;

export const createInitialState = graphs.createGraph;

export class Editor {
  title = "Annotate";
  #task;
  #store;
  #vocabulary;
  #limits;
  #viewer;
  #edgeForm;
  #verbField;
  #nounField;
  #proposedEdges;
  #selectedIndex = DIRECT_OBJECT_INDEX;
  #objectList = createElement("ul", { className: "item-list", ariaLabel: "Objects" });
  #proposalList = createElement("div", { className: "proposals", role: "group", ariaLabel: "Proposals" });
  #correctionNotice = createElement("p", { className: "notice info" }, "Someone else will review this correction.");

  constructor(task, store, { vocabulary, limits }) {
    [this.#task, this.#store, this.#vocabulary, this.#limits] = [task, store, vocabulary, limits];
    this.#proposedEdges = task.proposals.map(({ relation, object }) => ({
      source: graphs.VERB_NODE,
      relation,
      target: object,
    }));
    this.#viewer = new ActionViewer(task, {
      onBoxChange: (frame, box) => this.#editBoxes(graphs.setBox, frame, box),
      onBoxClick: (name) => this.#selectObject(name),
    });
    this.#edgeForm = new EdgeForm({ vocabulary, limits });
    this.#verbField = this.#createActionField("verb", (graph, verb) => (graph.verb = verb), {
      label: "Verb",
      key: "V",
      vocabulary: vocabulary.verbs,
    });
    this.#nounField = this.#createActionField("noun", graphs.setNoun, {
      label: "Direct object",
      key: "D",
      vocabulary: vocabulary.objects,
      isObjectName: true,
    });
    const [graphCommands, boxCommands] = [this.#createGraphCommands(), this.#createBoxCommands()];
    this.commands = [...graphCommands, ...boxCommands, ...this.#viewer.commands];
    this.element = createLayout(
      [this.#viewer.element, createToolbar([...boxCommands, ...this.#viewer.commands])],
      [
        createNarration(task.narration),
        createElement("div", { className: "field-pair" }, this.#verbField.element, this.#nounField.element),
        this.#correctionNotice,
        createElement("h2", {}, "Proposals"),
        this.#proposalList,
        createElement("h2", {}, "Objects"),
        this.#objectList,
        createToolbar(graphCommands),
        this.#edgeForm.element,
      ],
    );
  }

  get #graph() {
    return this.#store.state;
  }

  get #selectedName() {
    return this.#graph.edges[this.#selectedIndex]?.target ?? this.#graph.noun;
  }

  renderState() {
    const graph = this.#graph;
    const { verb, noun } = this.#task;
    this.#selectedIndex = Math.min(this.#selectedIndex, graph.edges.length - 1);
    this.#verbField.setValue(graph.verb);
    this.#nounField.setValue(graph.noun);
    this.#correctionNotice.hidden = !(verb && noun) || (graph.verb === verb && getLabel(graph.noun) === noun);
    replaceChildren(this.#proposalList, this.#proposedEdges.map((edge, index) => this.#createProposal(edge, index)));
    const rows = [{ source: graphs.VERB_NODE, target: graph.noun }, ...graph.edges];
    replaceChildren(this.#objectList, rows.map((edge, rowIndex) => this.#createObjectRow(edge, rowIndex - 1)));
    this.#viewer.showBoxes((frame) =>
      graphs.listObjectNames(graph).map((name, index) => {
        const { box, sourceFrame } = graphs.findBoxItem(graph, name, frame) ?? {};
        const isSelected = name === this.#selectedName;
        return { name: name || "?", box, isSelected, colour: getObjectColour(index), isCopy: Boolean(sourceFrame) };
      }),
    );
  }

  findError() {
    if (!this.#graph.verb) return "Enter the verb.";
    if (!this.#graph.noun) return "Enter the direct object.";
    if (this.#edgeForm.hasUnsavedText) return "Save or cancel the edge that you are entering.";
    const [count, maxCount] = [this.buildResult().triplets.length, this.#limits.tripletCount];
    return count > maxCount ? `The graph has ${count} triplets; the maximum is ${maxCount}.` : "";
  }

  findWarning() {
    const names = graphs.listObjectNames(this.#graph).filter((name) => !graphs.hasBox(this.#graph, name));
    return names.length ? `No frame has a box of ${names.map((name) => `“${name}”`).join(", ")}.` : "";
  }

  buildResult() {
    return graphs.buildGraphResult(this.#graph);
  }

  startPlayback() {
    this.#viewer.player.startPlayback();
  }

  releaseResources() {
    this.#viewer.releaseResources();
  }

  #createActionField(stateKey, setValue, settings) {
    const field = new LabelField({
      ...settings,
      maxLength: this.#limits.labelLength,
      onChange: (value) => value !== this.#graph[stateKey] && this.#editGraph((graph) => setValue(graph, value)),
      onAccept: () => field.input.blur(),
      onCancel: () => field.setValue(this.#graph[stateKey]),
    });
    return field;
  }

  #createGraphCommands() {
    return [
      { label: "Add or remove a proposal", keys: DIGIT_KEYS, keyLabel: "1–8", run: (key) => this.#toggleProposal(key - 1) },
      { label: "Correct the verb", keys: ["V"], run: () => this.#verbField.focusInput() },
      { label: "Correct the direct object", keys: ["D"], run: () => this.#nounField.focusInput() },
      { label: "Add an edge from the verb", shortLabel: "Add", keys: ["A"], run: () => this.#addEdge(graphs.VERB_NODE) },
      { label: "Add an edge from the selected object", keys: ["Shift+A"], run: () => this.#addEdge(this.#selectedName) },
      { label: "Change the selected edge", shortLabel: "Change", keys: ["R"], run: () => this.#changeEdge() },
      { label: "Remove the selected edge", shortLabel: "Remove", keys: ["X"], run: () => this.#removeEdge(this.#selectedIndex) },
      { label: "Select the next or previous object", keys: ["N", "Shift+N"], run: (key) => this.#stepSelection(key === "N" ? 1 : -1) },
    ];
  }

  #createBoxCommands() {
    const arrowKeys = [...ARROW_KEYS, ...ARROW_KEYS.map((key) => `Shift+${key}`)];
    return [
      {
        label: "Copy the box in the selected frame to the others",
        shortLabel: "Copy box",
        keys: ["C"],
        run: () => this.#editBoxes(graphs.copyBox, this.#viewer.activeFrame),
      },
      {
        label: "Delete the box in the selected frame",
        shortLabel: "Delete box",
        keys: ["Delete", "Backspace"],
        run: () => this.#editBoxes(graphs.deleteBox, this.#viewer.activeFrame),
      },
      {
        label: "Move the box, or with Shift resize it",
        keys: arrowKeys,
        keyLabel: ARROW_KEYS.join(" "),
        canRepeat: true,
        run: (key) => this.#adjustBox(ARROW_STEPS[key.at(-1)], key.startsWith("Shift")),
      },
    ];
  }

  #createEdgeText({ relation, target }) {
    const hasNewLabel =
      (relation && !this.#vocabulary.relations.includes(relation)) ||
      (target && !this.#vocabulary.objects.includes(getLabel(target)));
    const text = createElement("span", {}, relation && `${relation} `, createElement("b", {}, target || "?"));
    return [text, hasNewLabel && createNewLabelTag()];
  }

  #createProposal(edge, index) {
    const ariaPressed = String(graphs.findEdgeIndex(this.#graph, edge) >= 0);
    const properties = { ariaPressed, onclick: () => this.#toggleProposal(index) };
    return createButton(properties, createKeyHint(String(index + 1)), this.#createEdgeText(edge));
  }

  #createObjectRow(edge, index) {
    const graph = this.#graph;
    const background = getObjectColour(graphs.listObjectNames(graph).indexOf(edge.target));
    const boxCount = graphs.FRAME_NAMES.filter((frame) => graphs.findBoxItem(graph, edge.target, frame)).length;
    const button = createButton(
      { ariaCurrent: String(index === this.#selectedIndex), onclick: () => this.#selectRow(index) },
      createElement("span", { className: "swatch", style: { background } }),
      createElement("span", { className: "muted" }, `${edge.source ?? graph.verb} `),
      this.#createEdgeText(edge),
      createElement("small", {}, boxCount ? ` ${boxCount}/3 boxes` : " draw its box"),
    );
    return createElement("li", {}, button);
  }

  #selectRow(index) {
    this.#selectedIndex = index;
    this.renderState();
  }

  #selectObject(name) {
    const edgeIndex = this.#graph.edges.findIndex(({ target }) => target === name);
    this.#selectRow(name === this.#graph.noun ? DIRECT_OBJECT_INDEX : edgeIndex);
  }

  #stepSelection(step) {
    const rowCount = this.#graph.edges.length + 1;
    this.#selectRow(((this.#selectedIndex + 1 + step + rowCount) % rowCount) - 1);
  }

  /** Apply `mutate`, then select `edge`. The edge form is closed, because it refers to the previous graph. */
  #editGraph(mutate, edge = null) {
    this.#edgeForm.closeForm();
    this.#store.updateState(mutate);
    if (edge) this.#selectRow(graphs.findEdgeIndex(this.#graph, edge));
  }

  #editBoxes(operation, ...operands) {
    this.#store.updateState((graph) => operation(graph, this.#selectedName, ...operands));
  }

  #toggleProposal(proposalIndex) {
    const edge = this.#proposedEdges[proposalIndex];
    if (!edge) return;
    const edgeIndex = graphs.findEdgeIndex(this.#graph, edge);
    if (edgeIndex >= 0) this.#removeEdge(edgeIndex);
    else this.#editGraph((graph) => graphs.addEdge(graph, edge), edge);
  }

  #addEdge(source) {
    this.#edgeForm.openForm(this.#graph, { source, relation: "", target: "" }, (edge) =>
      this.#editGraph((graph) => graphs.addEdge(graph, edge), edge),
    );
  }

  #changeEdge() {
    const oldEdge = this.#graph.edges[this.#selectedIndex];
    if (!oldEdge) return this.#nounField.focusInput();
    this.#edgeForm.openForm(this.#graph, oldEdge, (edge) => {
      const index = graphs.findEdgeIndex(this.#graph, oldEdge); // -1 if it was undone while the form was open.
      this.#editGraph((graph) => (index < 0 ? graphs.addEdge(graph, edge) : graphs.replaceEdge(graph, index, edge)), edge);
    });
  }

  #removeEdge(index) {
    if (index !== DIRECT_OBJECT_INDEX) this.#editGraph((graph) => graphs.removeEdge(graph, index));
  }

  #adjustBox(direction, shouldResize) {
    const [name, frame, size] = [this.#selectedName, this.#viewer.activeFrame, this.#task];
    const box = graphs.findBoxItem(this.#graph, name, frame)?.box;
    if (!box) return;
    const [deltaX, deltaY] = direction.map((sign) => sign * Math.ceil(size.width * ARROW_STEP_SHARE));
    const changes = shouldResize
      ? { width: box.width + deltaX, height: box.height + deltaY }
      : {
          left: clampValue(box.left + deltaX, 0, size.width - box.width),
          top: clampValue(box.top + deltaY, 0, size.height - box.height),
        };
    const newBox = clipBox({ ...box, ...changes }, size);
    this.#store.updateState((graph) => graphs.setBox(graph, name, frame, newBox), `adjust ${frame} ${name}`);
  }
}
