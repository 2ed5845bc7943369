// Puts the cases of the random tests to the engine in the browser: with WebAssembly for every routine, and then as it would choose.
// `TRELLIS_CORPUS=FILE cargo test` writes them, with the outcomes that the oracles have confirmed.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { visit } from "./browser.js";

const MUST_FIRE = [
  "NativeBatch",
  "GivenUpBatch",
  "NativeMemo",
  "GivenUpMemo",
  "MemoWindow",
  "RuntimeCall",
  "SharedCode",
].concat(["Table", "Shuffle", "Lanes", "Polynomials", "DirectIndex", "RankedSearch", "GuessedLayout", "AlphaBeta"]);

async function tryAll(cases) {
  const module = await WebAssembly.compile(await (await fetch("trellis.wasm")).arrayBuffer());
  let worker = null;
  const ask = (trial) =>
    new Promise((resolve) => {
      if (!worker) (worker = new Worker("worker.js")).postMessage({ module });
      worker.onmessage = ({ data }) => {
        if (data.failure) worker = void worker.terminate();
        resolve(data.reply ?? { outcome: data.failure.text, used: [] });
      };
      worker.postMessage({ request: JSON.stringify({ trial }) });
    });
  const [wrong, used] = [[], {}];
  for (const { outcome: expected, ...trial } of cases) {
    for (const isNative of [true, false]) {
      const reply = await ask({ ...trial, isNative });
      for (const technique of reply.used) used[technique] = (used[technique] ?? 0) + 1;
      if (isNative && reply.outcome.includes("can't run natively") && !reply.outcome.includes("no machine code"))
        continue;
      if (reply.outcome !== expected) wrong.push({ ...trial, isNative, expected, outcome: reply.outcome });
    }
  }
  return { wrong, used };
}

test("random models have their oracles' outcomes", async (own) => {
  assert.ok(process.env.TRELLIS_CORPUS, "TRELLIS_CORPUS must name the file of cases");
  const cases = readFileSync(process.env.TRELLIS_CORPUS, "utf8").trim().split("\n").map(JSON.parse);
  const { wrong, used } = await (await visit(own)).evaluate(tryAll, cases);
  assert.deepEqual(wrong.slice(0, 3), [], `${wrong.length} outcomes differ`);
  own.diagnostic(
    `${cases.length} cases agree; ${MUST_FIRE.map((technique) => `${technique} ${used[technique]}`).join(", ")}`,
  );
  assert.deepEqual(
    MUST_FIRE.filter((technique) => !used[technique]),
    [],
  );
});
