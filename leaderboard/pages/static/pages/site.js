// Progressive enhancement: every page and form works without this script.
"use strict";

function addDelegatedListener(type, selector, listener) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) listener(element, event);
  });
}

// Navigate to a response that lacks the swap target, such as the login page. Polling continues after a 5xx.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { requestConfig, target, xhr } = detail;
  if (requestConfig.verb !== "get" || xhr.responseText.includes(`id="${target.id}"`)) return;
  detail.shouldSwap = false;
  if (xhr.status < 500 || requestConfig.triggeringEvent) location.assign(xhr.responseURL);
});

// Make code blocks focusable for keyboard scrolling, and add a copy button.
htmx.onLoad((root) => {
  for (const block of root.querySelectorAll("pre:not(.copyable > pre)")) {
    block.tabIndex = 0;
    if (!navigator.clipboard) continue;
    const wrapper = Object.assign(document.createElement("div"), { className: "copyable" });
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    block.replaceWith(wrapper);
    wrapper.append(block, button);
  }
});

addDelegatedListener("click", ".copyable > button", async (button) => {
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// Clip explorer: navigate with the arrow keys, and scroll the current step into view.
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`)?.click();
});

htmx.onLoad((root) => {
  const step = root.querySelector(".steps.long [aria-current]");
  if (step) step.closest("ol").scrollTop = step.offsetTop - 4 * step.offsetHeight;
});

// Upload form: drag and drop, client-side size validation and the progress bar.
addDelegatedListener("dragover", "#upload", (form, event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  form.classList.add("dropping");
});

addDelegatedListener("dragleave", "#upload", (form) => form.classList.remove("dropping"));

addDelegatedListener("drop", "#upload", (form, event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  form.classList.remove("dropping");
  form.elements.file.files = event.dataTransfer.files;
  form.elements.file.dispatchEvent(new Event("change", { bubbles: true }));
});

addDelegatedListener("change", "#file", (input) => {
  const maxBytes = Number(input.dataset.maxBytes);
  let errorMessage = "";
  if (input.files.length > 1) errorMessage = "Choose one file.";
  else if (input.files[0]?.size > maxBytes) errorMessage = `This file is over the limit of ${Math.round(maxBytes / 2 ** 20)} MB.`;
  input.setCustomValidity(errorMessage);
  input.reportValidity();
});

// The response to the first click of a double click can arrive, with a new idempotency key, before the second.
addDelegatedListener("click", "#upload button", (_, event) => {
  if (event.detail > 1) event.preventDefault();
});

addDelegatedListener("htmx:beforeRequest", "#upload", (form) => {
  document.getElementById("result").replaceChildren();
  Object.assign(form.querySelector("progress"), { hidden: false, value: 0 });
});

addDelegatedListener("htmx:xhr:progress", "#upload", (form, { detail }) => {
  const progressBar = form.querySelector("progress");
  if (detail.total) progressBar.value = Math.max(progressBar.value, detail.loaded / detail.total);
});

addDelegatedListener("htmx:afterRequest", "#upload", (form, { detail }) => {
  form.querySelector("progress").hidden = true;
  if (detail.successful) {
    // Clear an accepted file, so that another click cannot upload it again.
    if (new URL(detail.xhr.responseURL).searchParams.has("entry")) form.elements.file.value = "";
    return;
  }
  const messagesByStatus = {
    0: "The file did not arrive. Check the connection, or choose the file again if it has changed.",
    403: "You were signed out. Reload this page.",
    413: "The file is larger than this site takes.",
  };
  const message = messagesByStatus[detail.xhr.status] ?? `The site answered ${detail.xhr.status}. Try again in a moment.`;
  const notice = Object.assign(document.createElement("p"), { className: "notice error" });
  notice.textContent = `${message} Sending it again counts only once.`;
  document.getElementById("result").replaceChildren(notice);
});

addDelegatedListener("htmx:afterSettle", "#result", (result) => {
  // Reveal and focus the first invalid field, which may be inside the collapsed description.
  const [fieldName] = result.querySelector("[data-invalid-fields]")?.dataset.invalidFields.split(" ") ?? [];
  const invalidField = document.forms.upload?.elements[fieldName];
  invalidField?.closest("details")?.setAttribute("open", "");
  invalidField?.focus();
  if (!result.hasAttribute("hx-get")) result.scrollIntoView({ block: "nearest" });
});
