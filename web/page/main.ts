// Loads the engine, and then starts the page.

import { App, notify } from "./app";
import { Client, loadEngine } from "./client";
import { messageOf } from "./dom";

/** No text should keep the editor waiting longer. */
const PATIENCE_MS = 10_000;

async function start(): Promise<void> {
  const module = await loadEngine();
  const helper = new Client(module, PATIENCE_MS);
  const app = new App(module, helper, await helper.ask("examples", {}));
  notify("");
  await app.start();
  document.body.inert = false;
}

start().catch((error: unknown) => {
  const cure =
    location.protocol === "file:" ? "It must come from a web server." : "It needs a browser from 2023 or later.";
  notify(`The page could not start (${messageOf(error)}). ${cure}`);
});
