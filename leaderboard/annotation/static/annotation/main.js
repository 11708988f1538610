// Starts the annotator's page.

import { ApiClient } from "./api.js";
import { TaskQueue } from "./task_queue.js";
import { Workspace } from "./workspace.js";

const config = JSON.parse(document.getElementById("workspace-config").textContent);
const queue = new TaskQueue(new ApiClient(config.apiUrl), config.storagePrefix);
new Workspace(queue, config.limits);

for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => queue.recordActivity());
addEventListener("online", () => queue.runRequests());
addEventListener("pagehide", () => queue.flushOnExit());
addEventListener("beforeunload", (event) => {
  if (queue.isVolatile && queue.hasUnsentWork) event.preventDefault();
});
queue.runRequests();
