// Edits the state of an annotate task: `{verb, noun, edges, boxes}`.
//
// An edge is `{source, relation, target}`, with an object name or VERB_NODE as its source. `boxes` is a list of
// `{name, frame, box, sourceFrame}`: only a copy that the user has not adjusted has a `sourceFrame`.
// Boxes of objects outside the graph are kept for when the object is added.

import { computeEnclosingBox } from "./geometry.js";

export const FRAME_NAMES = ["pre", "pnr", "post"];
export const VERB_NODE = null;

const RESERVED_RELATIONS = ["verb", "dobj", "direct object"];

export function createGraph({ verb, noun, groundings }) {
  const boxes = Object.entries(groundings).flatMap(([frame, boxesByName]) =>
    Object.entries(boxesByName ?? {}).map(([name, box]) => ({ name, frame, box })),
  );
  for (const frame of FRAME_NAMES) {
    const hands = [groundings[frame]?.["left hand"], groundings[frame]?.["right hand"]].filter(Boolean);
    if (hands.length && !groundings[frame]["both hands"]) {
      boxes.push({ name: "both hands", frame, box: computeEnclosingBox(hands) });
    }
  }
  return { verb, noun, edges: [], boxes };
}

/** Return the names of the graph's objects, the direct object first. */
export function listObjectNames(graph) {
  return [...new Set([graph.noun, ...graph.edges.map(({ target }) => target)])];
}

export function findEdgeIndex(graph, { source, relation, target }) {
  return graph.edges.findIndex((edge) => edge.source === source && edge.relation === relation && edge.target === target);
}

/** Return why `edge` is invalid, or "". */
export function findEdgeError({ source, relation, target }) {
  if (!relation || !target) return "An edge needs a preposition and an object.";
  if (RESERVED_RELATIONS.includes(relation)) return `“${relation}” is reserved; expected a preposition.`;
  return source === target ? `“${source}” cannot relate to itself. Call a second one “${target}:1”.` : "";
}

export function addEdge(graph, edge) {
  if (findEdgeIndex(graph, edge) < 0) graph.edges.push(edge);
}

/** Remove the edge at `index`, and the edges that only it connected to the verb. */
export function removeEdge(graph, index) {
  graph.edges.splice(index, 1);
  removeInvalidEdges(graph);
}

/** Replace the edge at `index`. If its object had no other edge, the new object inherits its boxes and edges. */
export function replaceEdge(graph, index, edge) {
  const [{ target }] = graph.edges.splice(index, 1);
  if (!listObjectNames(graph).includes(target)) renameObject(graph, target, edge.target);
  if (findEdgeIndex(graph, edge) < 0) graph.edges.splice(index, 0, edge);
  removeInvalidEdges(graph);
}

export function setNoun(graph, noun) {
  renameObject(graph, graph.noun, noun);
  graph.noun = noun;
  removeInvalidEdges(graph);
}

/** Move the outgoing edges of `oldName` to `newName`, and its boxes unless `newName` has some. */
function renameObject(graph, oldName, newName) {
  for (const edge of graph.edges) {
    if (edge.source === oldName) edge.source = newName;
  }
  if (hasBox(graph, newName)) return;
  const movedBoxes = graph.boxes.filter(({ name }) => name === oldName).map((item) => ({ ...item, name: newName }));
  graph.boxes = [...graph.boxes.filter(({ name }) => name !== oldName && name !== newName), ...movedBoxes];
}

function removeInvalidEdges(graph) {
  const connectedNodes = new Set([VERB_NODE, graph.noun]);
  for (const node of connectedNodes) {
    for (const edge of graph.edges) if (edge.source === node) connectedNodes.add(edge.target);
  }
  graph.edges = graph.edges.filter(
    (edge, index) =>
      connectedNodes.has(edge.source) && edge.source !== edge.target && findEdgeIndex(graph, edge) === index,
  );
}

export function findBoxItem(graph, name, frame) {
  return graph.boxes.find((item) => item.name === name && item.frame === frame);
}

export function hasBox(graph, name) {
  return FRAME_NAMES.some((frame) => findBoxItem(graph, name, frame)?.box);
}

function putBoxItem(graph, item) {
  const previousItem = findBoxItem(graph, item.name, item.frame);
  graph.boxes = [...graph.boxes.filter((other) => other !== previousItem), item];
}

/** Set the box of `name` in `frame`. Its unadjusted copies follow, and an object's first box is copied. */
export function setBox(graph, name, frame, box) {
  const isFirstBox = !hasBox(graph, name);
  putBoxItem(graph, { name, frame, box });
  copyBox(graph, name, frame, (item) => isFirstBox || item?.sourceFrame === frame);
}

/** Copy the box of `name` in `sourceFrame` to the other frames whose item satisfies `shouldReplace`. */
export function copyBox(graph, name, sourceFrame, shouldReplace = () => true) {
  const box = findBoxItem(graph, name, sourceFrame)?.box;
  for (const frame of FRAME_NAMES) {
    if (box && frame !== sourceFrame && shouldReplace(findBoxItem(graph, name, frame))) {
      putBoxItem(graph, { name, frame, box, sourceFrame });
    }
  }
}

export function deleteBox(graph, name, frame) {
  graph.boxes = graph.boxes.filter((item) => item.name !== name || item.frame !== frame);
}

/** Return `graph` as the API takes it. */
export function buildGraphResult(graph) {
  const { verb, noun, edges, boxes } = graph;
  const names = listObjectNames(graph);
  const listFrameBoxes = (frame) =>
    boxes.filter((item) => item.frame === frame && names.includes(item.name)).map(({ name, box }) => [name, box]);
  return {
    triplets: [
      ["CW", "verb", verb],
      [verb, "dobj", noun],
      ...edges.map(({ source, relation, target }) => [source ?? verb, relation, target]),
    ],
    groundings: Object.fromEntries(FRAME_NAMES.map((frame) => [frame, Object.fromEntries(listFrameBoxes(frame))])),
  };
}
