// Labels and object names, in the server's canonical form. An object name is `label` or `label:1`.

/** The counterpart of `evaluation.vocabulary.normalize_label`. */
export function normalizeLabel(text) {
  return text.normalize("NFC").toLowerCase().replace(/[-_\s]+/g, " ").trim();
}

/** Return the normalized label of the object name `text`, and its suffix: "" or such as ":1". */
export function splitObjectName(text) {
  const [, label, digits] = text.match(/^(.*?)(?::\s*(\d{0,4})\s*)?$/s);
  return { label: normalizeLabel(label), suffix: Number(digits) ? `:${Number(digits)}` : "" };
}

export function getLabel(objectName) {
  return splitObjectName(objectName).label;
}

/** Return the labels of `vocabulary` that contain `query`: shortest first, and prefix matches before others. */
export function findCompletions(vocabulary, query) {
  const getRank = (label) => (label.startsWith(query) ? 0 : 1);
  return vocabulary
    .filter((label) => label.includes(query))
    .toSorted((first, second) => getRank(first) - getRank(second) || first.length - second.length);
}
