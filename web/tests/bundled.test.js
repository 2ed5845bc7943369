// Each bundled problem that the command answers soon has the same answers in the page, to the byte.
// With `TRELLIS_SECONDS`, the command gets that long for each.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { answers, pick, ROOT, run, TRELLIS, visit } from "./browser.js";

const SECONDS = process.env.TRELLIS_SECONDS ?? "5";
const LIMIT_STATUS = 3;

test("the bundled problems have the command's answers", async (all) => {
  const page = await visit(all);
  const files = readdirSync(join(ROOT, "problems")).filter((file) => file.endsWith(".problem"));
  let compared = 0;
  for (const file of files) {
    await all.test(file, async (own) => {
      await pick(page, basename(file, ".problem"));
      const options = ["--json", "--threads", "1", "--time", SECONDS, "--memory", "1GB"];
      const started = performance.now();
      const command = spawnSync(TRELLIS, ["run", join(ROOT, "problems", file), ...options], { encoding: "utf8" });
      const seconds = (performance.now() - started) / 1000;
      if (command.status === LIMIT_STATUS) return own.skip("too large");
      const status = await run(page);
      if (command.stderr.includes("has no `ask`"))
        return assert.match(await page.textContent("#answers"), /has no ask/);
      assert.match(status, /^Done/, await page.textContent("#answers"));
      assert.equal(await answers(page), command.stdout);
      own.diagnostic(`${file}: ${status}, and the command in ${seconds.toFixed(2)} s`);
      compared += 1;
    });
  }
  assert.ok(compared > files.length * 0.7, `only ${compared} were compared`);
});
