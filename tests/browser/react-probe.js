/** For test_react.py: one component, in strict mode, that shows what a hook gives. */

import { createElement, StrictMode } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import * as dotboard from "../../packages/web/static/dotboard.js";
import * as hooks from "../../packages/web/static/react.js";

const root = createRoot(document.body.appendChild(document.createElement("output")));

function Probe({ use }) {
  window.renders++;
  try {
    return JSON.stringify(use() ?? null);
  } catch (error) {
    return error.message;
  }
}

/** Another `use` keeps the component's state, as new props do. Null unmounts it. */
function show(use) {
  const probe = use && createElement(Probe, { use });
  flushSync(() => root.render(createElement(StrictMode, null, probe)));
}

Object.assign(window, dotboard, hooks, { show, renders: 0 });
