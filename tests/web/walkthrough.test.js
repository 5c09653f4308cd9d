import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { assertGroupsFound, parseCsv } from "./support/data.js";
import { inRepository, scratchFolder, Server } from "./support/server.js";

test("the commands of docs/http.md complete a campaign with curl", async (t) => {
  const server = await Server.start(t, { open: true });
  const blocks = [...readFileSync(inRepository("docs/http.md"), "utf8").matchAll(/```sh\n(.*?)```/gs)];
  const script = blocks.map(([, commands]) => commands.replace("http://127.0.0.1:7451", server.url)).join("");
  const cwd = scratchFolder();

  const report = JSON.parse(execFileSync("bash", ["-euo", "pipefail", "-c", script], { cwd }));

  assert.equal(report.state, "STATE_BUDGET_SPENT");
  assert.equal(report.progress.answerCount, "30");
  const rows = parseCsv(readFileSync(join(cwd, "clusters.csv"), "utf8"));
  assert.equal(rows.length, 60);
  assertGroupsFound(rows, 3);
  const { result } = JSON.parse(readFileSync(join(cwd, "predicted.jsonl"), "utf8"));
  assert.deepEqual(result.clusters, [Number(rows.find(({ name }) => name === "melon-2").cluster)]);
});
