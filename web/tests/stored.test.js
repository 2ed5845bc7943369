// Links and drafts: what users keep, and what strangers send them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { answers, HOME, pick, ready, run, shoot, visit, write, written } from "./browser.js";

/** Of format 1. Every later page must open it. */
const KEPT_LINK =
  "#v1.eJxFjEEKwjAQRa8y_JVCKLgSAjlJ00WEEUvbSUhGDJQeyHN4MbHFdvl5778ZEiaGxcBJYaBcFRYp5DCRkKOLl23k-CrkqPXw6LyEMtAt6oMcncSs9OwFZruyci6w7fzPy9G-wuDejwwrz3FczO78Gof2eTdeatzlFTdaFUtnwDVlLqWPAgssX_TrQL0";

function link(problem) {
  const whole = { name: "sent", parameters: [], expression: "", ...problem };
  return `${HOME}#v1.${deflateSync(JSON.stringify(whole)).toString("base64url")}`;
}

test("a link holds the problem and its parameters", async (own) => {
  const sender = await visit(own);
  await sender.fill("#parameter-n", "7");
  await sender.click("#share");
  await sender.waitForSelector("text=The link is copied");
  const page = await visit(own, { address: await sender.evaluate(() => navigator.clipboard.readText()) });
  assert.equal(await written(page), await written(sender));
  assert.equal(await page.inputValue("#parameter-n"), "7");
  await shoot(page, "link");
  await run(page);
  // OEIS A000170.
  assert.match(await answers(page), /^{"total":40,/);
});

test("a link of format 1 opens", async (own) => {
  const page = await visit(own, { address: `${HOME}${KEPT_LINK}).` });
  await run(page);
  assert.equal(await answers(page), '{"both":[7,["é.","xo"]]}\n');
});

test("a link runs nothing until asked, even after a change and a reload", async (own) => {
  const page = await visit(own, { address: link({ text: 'param board = ["." * 3; 3]\nask size = len(board)' }) });
  for (const act of [() => page.fill("#expression", "1"), () => page.reload()]) {
    await act();
    await page.waitForSelector("#parameter-board");
    assert.equal(await page.locator(".board, #answers article").count(), 0);
    assert.equal(page.workers().length, 1);
  }
  await run(page);
  await page.waitForSelector(".board");
});

test("a link's text stays text", async (own) => {
  const markup = "<img id=planted src=x onerror=alert(1)></svg></pre><script>alert(1)</script>";
  const text = `## ${markup}\nparam note = "${markup}"\n## ${markup}\nask said = note\nask bars = {note: 1}\nask bad = {note: 1}["x" + note]`;
  const parameters = [{ name: "note", text: `${markup}!`, file: markup }];
  const page = await visit(own, { address: link({ name: markup, text, parameters }) });
  page.on("dialog", () => assert.fail("a script ran"));
  await run(page);
  assert.ok((await page.textContent("#answers article")).includes(`${markup}!`));
  await page.waitForSelector("article img");
  assert.equal(await page.locator("#planted, body script").count(), 0);
});

test("a link that can't be read says why", async (own) => {
  const whole = link({ text: "ask one = 1" });
  for (const [address, cause] of [
    [whole.slice(0, -9), /cut short/],
    [link({ text: 5 }), /damaged/],
    [whole.replace("#v1.", "#v2."), /format 2/],
    [link({ text: " ".repeat(50e6) }), /more than 4 MB/],
  ]) {
    const page = await visit(own, { address });
    assert.match(await page.textContent("#notice"), cause);
    assert.match(await run(page), /^Done/);
  }
});

test("work survives a reload, an example, a link and a second tab", async (own) => {
  const page = await visit(own);
  await write(page, "param n = 1\nask mine = n");
  await page.fill("#parameter-n", "41");
  await page.reload();
  await ready(page);
  assert.equal(await page.inputValue("#parameter-n"), "41");
  const draft = await page.inputValue("#problems");

  const other = await page.context().newPage();
  await other.goto(HOME);
  await ready(other);
  await page.fill("#parameter-n", "42");
  await other.waitForFunction(() => JSON.stringify(localStorage).includes('\\"42\\"'));
  await other.fill("#parameter-n", "43");

  await pick(page, "hanoi");
  await page.goto(link({ text: "ask theirs = 1" }));
  await page.waitForSelector("text=ask theirs");
  await page.selectOption("#problems", draft);
  await run(page);
  assert.equal(await answers(page), '{"mine":42}\n');
  await other.reload();
  await ready(other);
  assert.equal(await other.inputValue("#parameter-n"), "43");

  page.on("dialog", (dialog) => dialog.accept());
  await page.click("#delete");
  assert.equal(await page.locator('option[value^="draft:"]').count(), 1);
});
