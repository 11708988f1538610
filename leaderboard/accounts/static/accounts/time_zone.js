// Preselects the browser's time zone at sign-up, and adds a button that selects it on the account page.
"use strict";

for (const select of document.querySelectorAll("select[data-zone]")) {
  const getCanonicalName = (timeZone) => {
    try {
      return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    } catch {
      return null;
    }
  };
  const browserTimeZone = getCanonicalName(undefined);
  // Browsers report some zones by an old name, such as Asia/Calcutta.
  const options = [...select.options];
  const option =
    options.find(({ value }) => value === browserTimeZone) ??
    options.find(({ value }) => getCanonicalName(value) === browserTimeZone);
  if (!option || getCanonicalName(select.value) === browserTimeZone) continue;
  if (select.dataset.zone === "detect") {
    if (select.value === "UTC") select.value = option.value;
    continue;
  }
  const button = Object.assign(document.createElement("button"), {
    className: "quiet small",
    textContent: `Use this browser's zone, ${option.text}`,
  });
  button.addEventListener("click", () => (select.value = option.value));
  const row = Object.assign(document.createElement("div"), { className: "actions" });
  row.append(button);
  select.parentElement.after(row);
}
