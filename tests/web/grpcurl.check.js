import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";

import { assertGroupsFound, GROUPS, groupsCsv, parseCsv, trueVerdict } from "./support/data.js";
import { ADMIN_TOKEN, Server } from "./support/server.js";

test("grpcurl completes a campaign", async (t) => {
  const server = await Server.start(t);
  const call = (method, ...messages) => {
    const flags = ["-plaintext", "-emit-defaults", "-H", `authorization: Bearer ${ADMIN_TOKEN}`, "-d", "@"];
    const input = messages.map((message) => JSON.stringify(message)).join("\n");
    return JSON.parse(execFileSync("grpcurl", [...flags, server.address, `akin.v1.${method}`], { input }));
  };
  const header = { parts: [{ fileName: "groups.csv" }], columns: [{ name: "season", role: "COLUMN_ROLE_IGNORED" }] };
  const dataset = call("DatasetService/UploadDataset", { header }, { data: btoa(groupsCsv()) }, { end: {} });
  const wanted = { dataset: dataset.name, clusters: GROUPS, budget: 20 };
  const request = { campaign: call("CampaignService/CreateCampaign", { campaign: wanted }).name, annotator: "script" };

  let batch = call("CampaignService/NextQuestions", request);
  while (batch.questions.length > 0) {
    const [left, right] = [batch.questions[0].left.index, batch.questions[0].right.index];
    const answers = [{ left, right, verdict: trueVerdict(left, right) }];
    batch = call("CampaignService/SubmitAnswers", { ...request, answers, nextCount: 1 }).next;
  }

  // Which spelling it prints depends on its version.
  assert.deepEqual([batch.state, batch.answer_count ?? batch.answerCount], ["STATE_BUDGET_SPENT", "20"]);
  const { name } = call("CampaignService/GetClustering", { campaign: request.campaign });
  const rows = parseCsv(atob(call("ResultService/ExportResult", { name }).data));
  assert.equal(rows.length, 240);
  assertGroupsFound(rows);
});
