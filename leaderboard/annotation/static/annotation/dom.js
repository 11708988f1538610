// Builds elements. Strings become text nodes, so users' text is never parsed as HTML.

const FOCUSABLE_SELECTOR = "button, input, select, textarea";

/** Return a new element. In `properties`, `dataset` and `style` are merged, and the rest is assigned. */
export function createElement(tagName, { dataset, style, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  Object.assign(element.dataset, dataset);
  Object.assign(element.style, style);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function createButton(properties, ...children) {
  return createElement("button", { type: "button", className: "quiet small", ...properties }, ...children);
}

/** Return a `kbd` element that is not part of its control's accessible name. */
export function createKeyHint(key) {
  return createElement("kbd", { ariaHidden: "true" }, key);
}

/** Replace the children of `parent`. If one had the focus, the control at the same index gets it. */
export function replaceChildren(parent, children) {
  const focusedIndex = [...parent.querySelectorAll(FOCUSABLE_SELECTOR)].indexOf(document.activeElement);
  parent.replaceChildren(...children);
  parent.querySelectorAll(FOCUSABLE_SELECTOR)[focusedIndex]?.focus();
}

/** Show `text` in `element`, or hide `element` if `text` is empty. */
export function setMessage(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

/** Set the value of `input` only if it differs, because an assignment moves the caret. */
export function setInputValue(input, value) {
  if (input.value !== value) input.value = value;
}
