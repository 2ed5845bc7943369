// Serves `dist` as the plainest of hosts would, from a folder that is not its root, and opens it in Chromium.
//
// `TRELLIS` is the command to compare with, and `CHROMIUM` the browser if it is not on the path.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const TRELLIS = process.env.TRELLIS ?? join(ROOT, "target/release/trellis");

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

const server = createServer((request, response) => {
  const name = /^\/some\/folder\/([\w.]*)$/.exec(request.url)?.[1];
  const path = join(ROOT, "web/dist", name || "index.html");
  if (name === undefined || !existsSync(path)) return response.writeHead(404).end();
  response.writeHead(200, { "Content-Type": TYPES[extname(path)] ?? "application/octet-stream" });
  response.end(readFileSync(path));
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
export const HOME = `http://127.0.0.1:${server.address().port}/some/folder/`;

const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
  ["chromium", "google-chrome"].map((name) => join(folder, name)),
);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) });
after(async () => {
  await browser.close();
  server.close();
});

export async function ready(page) {
  await page.waitForSelector("body:not([inert])");
}

/** A page in a new profile. The test fails if it throws, complains, or asks anything of another host. */
export async function visit(test, { address = HOME, ...options } = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: { width: 1400, height: 900 }, permissions, ...options });
  const troubles = [];
  context.on("weberror", (error) => troubles.push(String(error.error())));
  context.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  context.on("request", (request) => request.url().startsWith(HOME) || troubles.push(request.url()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(troubles, []);
  });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  await page.goto(address);
  await ready(page);
  return page;
}

export async function pick(page, name) {
  await page.selectOption("#problems", `example:${name}`);
}

export async function write(page, text) {
  await page.click(".cm-content");
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.insertText(text);
}

/** Of a short problem, all of which is on the screen. */
export async function written(page) {
  return (await page.locator(".cm-line").allTextContents()).join("\n");
}

/** Waits for the run to end, and gives the status line. */
export async function ended(page, timeout = 120_000) {
  await page.waitForSelector("#stop:disabled", { timeout });
  return page.textContent("#status");
}

export async function run(page) {
  await page.click("#run");
  return ended(page);
}

export async function downloaded(page, label) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: label }).click(),
  ]);
  return readFileSync(await download.path(), "utf8");
}

export async function answers(page) {
  return downloaded(page, "Download the answers as JSON");
}

export async function shoot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(ROOT, `web/screenshots/${name}.png`) });
}
