// Uses each part of the page as a person would. With `SCREENSHOTS=1`, it leaves pictures of them in `screenshots`.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { answers, downloaded, ended, pick, ROOT, run, shoot, TRELLIS, visit, write, written } from "./browser.js";

const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

function command(problem, ...options) {
  return spawnSync(TRELLIS, ["run", join(ROOT, `problems/${problem}.problem`), ...options], { encoding: "utf8" })
    .stdout;
}

async function choose(page, label, name, buffer) {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.getByRole("button", { name: label }).click(),
  ]);
  await chooser.setFiles({ name, mimeType: "text/plain", buffer });
}

test("the editor colours, checks, describes, completes and formats", async (own) => {
  const page = await visit(own);
  await write(page, '## Ünïcode 🎲\nlet size=len("🎲🎲")+missing\nask twice=2*size');
  assert.equal(await page.textContent(".cm-lintRange-error"), "missing");
  assert.deepEqual(await page.locator(".token-keyword").allTextContents(), ["let", "ask"]);
  assert.equal(await page.textContent(".token-string"), '"🎲🎲"');
  await page.hover(".token-call");
  assert.match(await page.textContent(".cm-tooltip-hover"), /fn len/);
  await shoot(page, "hover");

  await write(page, "let size=4\nask twice=2*");
  await page.keyboard.type("siz");
  await page.waitForSelector(".cm-completionInfo");
  assert.match(await page.textContent(".cm-completionInfo"), /let size: int/);
  await shoot(page, "completion");
  await page.click(".cm-tooltip-autocomplete [aria-selected]");
  await page.keyboard.press("Shift+Alt+F");
  await page.waitForSelector("text=let size = 4");
  assert.equal(await written(page), "let size = 4\nask twice = 2 * size\n");
  await page.keyboard.press("ControlOrMeta+Enter");
  await ended(page);
  assert.equal(await answers(page), '{"twice":8}\n');
});

test("parameters are typed, chosen, pasted and read from files", async (own) => {
  const page = await visit(own);
  // OEIS A000170.
  await page.fill("#parameter-n", "six");
  assert.match(await page.textContent(".mistake:not(:empty)"), /can't set `n`/);
  await page.fill("#parameter-n", "6");
  await page.keyboard.press("Enter");
  await ended(page);
  assert.match(await answers(page), /^{"total":4,/);
  assert.match(await downloaded(page, "Download first as SVG"), /^<svg/);
  await page.fill("#expression", "2 ** 70 + total");
  await run(page);
  assert.match(await answers(page), /:1180591620717411303428}/);

  await page.click("#new");
  await write(page, "enum Side { Left, Right }\nparam side = Left\nparam loud = false\nask both = (side, loud)");
  await page.selectOption("#parameter-side", "Right");
  await page.selectOption("#parameter-loud", "true");
  await run(page);
  assert.equal(await answers(page), '{"both":["Right",true]}\n');

  // K4 has 16 spanning trees.
  await pick(page, "graphs");
  const edges = "\ufefffrom,to\r\nKöln,b\r\nKöln,c\r\nb,c\r\nKöln,d\r\nb,d\r\nc,d\r\n";
  await choose(page, "Choose a file for edges", "roads.csv", Buffer.from(edges, "utf16le"));
  await page.waitForSelector('[aria-label="Reset edges"]');
  await run(page);
  assert.match(await answers(page), /"spanning_trees":16,.*"Köln"/);
  await shoot(page, "file");

  // Arto Inkala's puzzle of 2012, and the first row of its published solution.
  await pick(page, "sudoku");
  const clues = "8........ ..36..... .7..9.2.. .5...7... ....457.. ...1...3. ..1....68 ..85...1. .9....4..";
  await page.fill("#parameter-clues", clues.replaceAll(" ", "\n"));
  await page.waitForSelector('[aria-label="I9: ."]');
  own.diagnostic(`A hard Sudoku: ${await run(page)}`);
  assert.match(await answers(page), /"is_unique":true.*"first":\[\[8,1,2,7,5,3,6,4,9\]/);
  await shoot(page, "sudoku");

  await choose(page, "Open…", "mine.problem", Buffer.from("ask one = 1\r\n"));
  await page.waitForSelector("text=ask one = 1");
  assert.match(await downloaded(page, "Save"), /^ask one = 1\r?\n$/);
});

test("the Battleship advisor works by clicks and by keys", async (own) => {
  const page = await visit(own, { colorScheme: "dark" });
  await pick(page, "battleship_ships");
  await page.click('[aria-label="A1: ."]');
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("w");
  await ended(page);
  const known = ["o.........", ".w........", ...Array(8).fill("..........")];
  const expected = command("battleship_ships", "--json", "--set", `known=${JSON.stringify(known)}`);
  assert.equal(await answers(page), expected);
  const best = await page.locator(".greatest").evaluateAll((cells) => cells.map((cell) => cell.ariaLabel));
  assert.ok(best.includes(`${/[A-J]\d+/.exec(JSON.parse(expected).best_shot)}: .`), String(best));
  await shoot(page, "advisor-dark");
});

test("any grid of characters can be clicked, also on a phone", async (own) => {
  const page = await visit(own, PHONE);
  await write(page, '## `-` is off, and `*` on.\nparam lamps = ["- - -", "- * -"]\nask lit = lamps');
  await page.tap('[aria-label="C1: -"]');
  await ended(page);
  await page.tap('[aria-label="B2: *"]');
  await ended(page);
  assert.equal(await answers(page), '{"lit":["- - *","- - -"]}\n');

  await pick(page, "battleship_ships");
  await page.waitForSelector('[aria-label="J10: ."]');
  await shoot(page, "phone-top");
  await page.tap('[aria-label="C1: ."]');
  await ended(page);
  await page.locator(".summary").scrollIntoViewIfNeeded();
  await shoot(page, "phone-advisor");
  await page.locator("article img").scrollIntoViewIfNeeded();
  await shoot(page, "phone-answers");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
});

test("a paste, a reset and a change of problem lose nothing", async (own) => {
  const page = await visit(own);
  await write(page, '## `-` or `*`.\nparam lamps = ["--", "--"]\nask lit = lamps');
  await page.waitForSelector(".board");
  await page.fill("#parameter-lamps", "\ufeff*-\r\n--\r\n");
  await page.click('[aria-label="B2: -"]');
  await ended(page);
  assert.equal(await answers(page), '{"lit":["*-","-*"]}\n');
  await page.click('[aria-label="Reset lamps"]');
  await page.click('[aria-label="Restore lamps"]');
  assert.equal(await downloaded(page, "Download lamps"), "*-\n-*");

  const draft = await page.inputValue("#problems");
  await pick(page, "hanoi");
  await page.selectOption("#problems", draft);
  await page.click(".cm-content");
  await page.keyboard.press("ControlOrMeta+Z");
  assert.match(await written(page), /model Queens/);
});

test("perfect play beats a poor player, and moves can be taken back", async (own) => {
  for (const [size, options] of [
    ["wide", {}],
    ["phone", { ...PHONE, colorScheme: "dark" }],
  ]) {
    const page = await visit(own, options);
    await pick(page, "tic_tac_toe");
    const press = async (name) => {
      await page.getByRole("button", { name, exact: true }).click();
      await ended(page);
    };
    await press("Play");
    // Only the centre answers an opening in a corner.
    await press("place(0)");
    assert.match(await page.textContent("#game"), /O plays place\(4\)/);
    await press("Hint");
    assert.match(await page.textContent("#game"), /the game is drawn/);
    await shoot(page, `game-${size}`);
    await press("place(1)");
    await press("place(3)");
    assert.match(await page.textContent(".position"), /O wins/);
    await press("Undo");
    assert.equal(await page.locator(".moves button").count(), 5);
    await page.selectOption("#side", "O");
    await ended(page);
    assert.match(await page.textContent("#game"), /X plays/);
    await page.fill("#expression", "1");
    await page.waitForSelector("#game.stale");
  }
});

test("a run shows its progress, stops at once, and leaves the editor at work", async (own) => {
  const page = await visit(own);

  await page.fill("#expression", "sum(1 for _ in 0..10 ** 10)");
  await page.click("#run");
  await page.hover(".token-call");
  await page.waitForSelector(".cm-tooltip-hover");
  await page.click("#stop");
  assert.match(await ended(page, 2000), /^Stopped/);

  await page.click("#new");
  await write(
    page,
    "model Walk { state at: {0..60}; for k in 0..900 { step { choose x in 0..60; at = {x, k % 60} | (at & {0, 1, 2, 3, 4, 5}) } } }\nask ways = count(Walk)",
  );
  await page.click("#run");
  await page.waitForSelector("text=/ways: step \\d+ of 900/");
  await shoot(page, "progress");
  await page.keyboard.press("Escape");
  assert.match(await ended(page, 2000), /^Stopped/);
});

test("running out of memory or depth points to the command, and the page goes on", async (own) => {
  const page = await visit(own, PHONE);
  for (const [text, cause] of [
    ["fn down(n: int) -> int { if n == 0 { 0 } else { 1 + down(n - 1) } }\nask deep = down(1000000)", /deep/],
    ["memo fn down(n: int) -> int { if n == 0 { 0 } else { 1 + down(n - 1) } }\nask deep = down(1000000)", /deep/],
    ["ask wide = len([list(k..k + 100000) for k in 0..100000])", /memory/],
    ["ask wide = len([0; 99000000])", /memory/],
  ]) {
    await write(page, `ask first = 1\n${text}`);
    assert.match(await run(page), /^Failed/);
    assert.match(await page.textContent(".failure pre"), cause);
    assert.match(await page.textContent(".failure"), /trellis run FILE/);
    assert.equal(await answers(page), '{"first":1}\n');
  }
  await shoot(page, "phone-limit");
  await write(page, "ask one = 1");
  assert.match(await run(page), /^Done/);
});

test("sizes whose product passes 32 bits are no trouble", async (own) => {
  const page = await visit(own);
  const step = "step { choose bit in 0..2; n = (2 * n + bit) % 262144 }";
  await write(page, `model Bits {\nstate n: 0..262144\nfor _ in 0..19 { ${step} }\n}\nask ways = count(Bits)`);
  await run(page);
  assert.equal(await answers(page), `{"ways":${2 ** 19}}\n`);
});

test("recursion goes far deeper than one of the browser's stacks allows", async (own) => {
  const page = await visit(own);
  for (const kind of ["fn", "memo fn"]) {
    await write(
      page,
      `${kind} down(n: int) -> int { if n == 0 { 0 } else { 1 + down(n - 1) } }\nask deep = down(20000)`,
    );
    await run(page);
    assert.equal(await answers(page), '{"deep":20000}\n');
  }
});

test("numbers past 32 bits are never taken for small ones", async (own) => {
  const page = await visit(own);
  await write(
    page,
    "let big = 2 ** 32\nask fine = (step_by([5, 6, 7], big + 1), combinations([5, 6], big + 1))\nask item = [5, 6][big]",
  );
  await run(page);
  assert.equal(await answers(page), '{"fine":[[5],[]]}\n');
  assert.match(await page.textContent(".failure"), /4294967296/);
});
