// Elements that several editors use.

import { createElement, createKeyHint } from "../dom.js";

/** Return an editor's root element: the media, and a side panel of controls. */
export function createLayout(mediaChildren, panelChildren) {
  const media = createElement("div", { className: "media" }, mediaChildren);
  return createElement("div", { className: "editor" }, media, createElement("div", { className: "panel" }, panelChildren));
}

export function createNarration(text) {
  return createElement("p", { className: "narration", dir: "auto" }, text || "This action has no narration.");
}

let groupCount = 0;

/** Return a fieldset with a radio button for each of `options`. `onSelect` gets an option's index. */
export function createChoiceGroup(legend, options, onSelect) {
  const name = `choice-group-${++groupCount}`;
  const labels = options.map((option, index) => {
    const input = createElement("input", { type: "radio", name, onchange: () => onSelect(index) });
    const text = createElement("span", { dir: "auto" }, option);
    return createElement("label", {}, input, text, index < 9 && createKeyHint(String(index + 1)));
  });
  return createElement("fieldset", { className: "choices" }, createElement("legend", {}, legend), labels);
}

/** Check the option `selectedIndex` of `group`, or none. */
export function showChoice(group, selectedIndex) {
  for (const [index, input] of [...group.elements].entries()) input.checked = index === selectedIndex;
}
