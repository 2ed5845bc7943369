// A thread with one engine, which takes requests in turn.

import { Engine } from "./engine";
import type { ToWorker } from "./protocol";

let engine: Engine | undefined;

addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
  if ("module" in data) engine = new Engine(data.module, (message) => postMessage(message));
  else engine?.serve(data.request, data.attached);
});

// A throw within nested stacks rejects a promise for each of them, and the engine has reported the innermost.
addEventListener("unhandledrejection", (event) => event.preventDefault());
