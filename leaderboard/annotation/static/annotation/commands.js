// A command is `{label, keys, run}`. One list gives the shortcuts, the buttons and the help.
//
// `run` gets the pressed key. Optional: `keyLabel` replaces `keys` in the help, `shortLabel` gives the command
// a button, and `canRepeat` accepts auto-repeat.

import { createButton, createElement, createKeyHint } from "./dom.js";

export const DIGIT_KEYS = [..."123456789"];
export const ARROW_KEYS = ["←", "→", "↑", "↓"];

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const TEXT_CONTROL_SELECTOR = "input[type=text], textarea, select";

/** Return a name such as `Ctrl+Shift+Z`. A symbol includes its Shift, which depends on the keyboard layout. */
function getKeyName(event) {
  let key = KEY_NAMES[event.key] ?? event.key;
  // Layouts whose digits need Shift, or whose letters are not Latin, use the physical key.
  const [, physicalKey] = event.code.match(/^(?:Digit|Key)(.)$/) ?? [];
  const isUnshiftedDigit = event.code.startsWith("Digit") && !event.shiftKey;
  if (physicalKey && (isUnshiftedDigit || /^[^\0-\x7f]$/.test(event.key))) key = physicalKey;
  const isSymbol = /^[^a-z]$/i.test(key) && !ARROW_KEYS.includes(key);
  const modifiers = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + (event.shiftKey && !isSymbol ? "Shift+" : "");
  return modifiers + (key.length === 1 ? key.toUpperCase() : key);
}

function isHandledByControl(control, keyName) {
  if (control.matches(TEXT_CONTROL_SELECTOR)) return keyName !== "Ctrl+Enter";
  if (control.matches("button, a")) return ["Enter", "Space"].includes(keyName);
  return control.matches("input[type=radio]") && [...ARROW_KEYS, "Space"].includes(keyName);
}

/** Run the command of `commands` that `event`, a keydown, selects. */
export function dispatchShortcut(event, commands) {
  if (event.defaultPrevented || event.altKey || event.isComposing || !event.key) return;
  const keyName = getKeyName(event);
  if (keyName === "Escape") return event.target.blur();
  const command = commands.find(({ keys }) => keys.includes(keyName));
  if (!command || isHandledByControl(event.target, keyName)) return;
  event.preventDefault();
  if (!event.repeat || command.canRepeat) command.run(keyName);
}

export function createCommandButton(command, properties = {}) {
  const [key] = command.keys;
  const onclick = () => command.run(key);
  return createButton({ title: command.label, onclick, ...properties }, command.shortLabel, createKeyHint(key));
}

/** Return a row of buttons for those of `commands` that have a `shortLabel`. */
export function createToolbar(commands) {
  const buttons = commands.filter(({ shortLabel }) => shortLabel).map((command) => createCommandButton(command));
  return createElement("div", { className: "commands" }, buttons);
}

/** Return the `dt` and `dd` elements that describe `commands`. */
export function describeCommands(commands) {
  return commands.flatMap(({ label, keys, keyLabel }) => [
    createElement("dt", {}, (keyLabel ? [keyLabel] : keys).map((key) => createElement("kbd", {}, key))),
    createElement("dd", {}, label),
  ]);
}
