// Progressive enhancement of a board's page: filters, sorting and the selection for a comparison.
"use strict";

{
  const MAX_SELECTED_ENTRIES = 2;
  const filterForm = document.getElementById("filters");
  const getScrollContainer = () => document.querySelector("#ranking .scroll");
  const createHiddenInput = (name, value) =>
    Object.assign(document.createElement("input"), { type: "hidden", name, value });
  let selectedUids = [];
  let scrollLeft = 0;

  // A link's URL has the filters of the last response, which may be older than the form's values.
  function applyCurrentFilters(parameters) {
    for (const { name, value } of filterForm.querySelectorAll("[name]")) {
      if (value === (parameters.get(name) ?? "")) continue;
      parameters.delete("page");
      if (value) parameters.set(name, value);
      else parameters.delete(name);
    }
  }

  // A filter request cancels a pending sort request, so the form must have the new sort order at once.
  function storeSortOrder(parameters) {
    for (const name of ["sort", "order"]) {
      filterForm.elements[name]?.remove();
      const input = createHiddenInput(name, parameters.get(name) ?? "");
      input.setAttribute("form", filterForm.id);
      document.getElementById("ranking").append(input);
    }
  }

  function scrollToSortedColumn() {
    const container = getScrollContainer();
    const header = container?.querySelector("[aria-sort]");
    if (!header) return;
    const overflow = header.getBoundingClientRect().right - container.getBoundingClientRect().right;
    if (overflow > 0) container.scrollLeft += overflow + 1;
  }

  // A selected entry that the current filter or page omits is submitted as a hidden input.
  function renderSelection() {
    const form = document.getElementById("comparison");
    if (!form) return;
    for (const input of form.querySelectorAll("input[type=hidden]")) input.remove();
    const checkboxes = [...form.querySelectorAll(".tick input")];
    for (const checkbox of checkboxes) checkbox.checked = selectedUids.includes(checkbox.value);
    const omittedUids = selectedUids.filter((uid) => !checkboxes.some(({ value }) => value === uid));
    form.prepend(...omittedUids.map((uid) => createHiddenInput("entry", uid)));
  }

  document.addEventListener("htmx:configRequest", ({ target, detail }) => {
    if (target === filterForm) {
      for (const [name, value] of [...detail.formData]) if (!value) detail.formData.delete(name);
    } else if (target.matches("#ranking a")) {
      const url = new URL(detail.path, location.href);
      applyCurrentFilters(url.searchParams);
      storeSortOrder(url.searchParams);
      detail.path = url.pathname + url.search;
    }
  });

  document.addEventListener("htmx:beforeSwap", () => {
    scrollLeft = getScrollContainer()?.scrollLeft ?? 0;
  });

  document.addEventListener("htmx:afterSwap", () => {
    getScrollContainer()?.scrollTo({ left: scrollLeft, behavior: "instant" });
    scrollToSortedColumn();
    renderSelection();
  });

  // A third selection replaces the oldest.
  document.addEventListener("change", ({ target }) => {
    if (!target.matches(".tick input")) return;
    selectedUids = selectedUids.filter((uid) => uid !== target.value);
    if (target.checked) selectedUids = [...selectedUids, target.value].slice(-MAX_SELECTED_ENTRIES);
    renderSelection();
  });

  // The browser restores checkboxes on a history navigation.
  window.addEventListener("pageshow", () => {
    const inputs = document.querySelectorAll("#comparison :is(:checked, [type=hidden])");
    selectedUids = [...inputs].map(({ value }) => value);
  });

  if (new URLSearchParams(location.search).has("sort")) {
    // The typeface determines the column widths. Reading a width starts its download.
    document.body.getBoundingClientRect();
    document.fonts.ready.then(scrollToSortedColumn);
  }
}
