"use strict";

const root = document.getElementById("console");
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);
SwaggerUIBundle({ domNode: root, url: root.dataset.schema, validatorUrl: null, defaultModelsExpandDepth: 0 });
