import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import test from "node:test";

import { Validator } from "@seriousme/openapi-schema-validator";
import Ajv from "ajv";

import { groupsCsv, parseCsv, trueVerdict } from "./support/data.js";
import { inRepository, Server } from "./support/server.js";

const describe = async (server) => (await fetch(`${server.url}/openapi.json`)).json();

const operationsOf = (description) =>
  Object.entries(description.paths).flatMap(([path, verbs]) =>
    Object.entries(verbs).map(([verb, operation]) => ({ path, verb: verb.toUpperCase(), ...operation })),
  );

/** Makes calls by the description alone, and holds each request and response to it. */
class DescribedClient {
  used = new Set();

  constructor(server, description) {
    this.server = server;
    this.operations = operationsOf(description);
    const schemas = structuredClone(description.components.schemas);
    for (const schema of Object.values(schemas)) if (schema.properties) schema.additionalProperties = false;
    this.ajv = new Ajv({ strict: false, validateFormats: false }).addSchema({ components: { schemas } }, "api");
  }

  check(content, type, value) {
    const schema = JSON.parse(JSON.stringify(content[type].schema).replaceAll('"#/', '"api#/'));
    assert.ok(this.ajv.validate(schema, value), `${this.ajv.errorsText()} in ${JSON.stringify(value).slice(0, 300)}`);
    return value;
  }

  async call(id, parameters = {}, body = undefined) {
    const operation = this.operations.find(({ operationId }) => operationId === id);
    this.used.add(id);
    let path = operation.path.slice("/v1/".length);
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries(parameters)) {
      const parameter = operation.parameters.find((one) => one.name === name);
      assert.ok(parameter, `${id} has no parameter ${name}`);
      if (parameter.in === "path") path = path.replace(`{${name}}`, encodeURIComponent(value));
      else for (const one of [value].flat()) query.append(name, one);
    }
    const lines = "application/x-ndjson";
    if (body?.constructor === Object) this.check(operation.requestBody.content, "application/json", body);
    if (Array.isArray(body)) {
      body = body.map((line) => JSON.stringify(this.check(operation.requestBody.content, lines, line))).join("\n");
    }
    const response = await this.server.fetch(operation.verb, `${path}?${query}`, body);
    const text = await response.text();
    const type = response.headers.get("content-type").split(";")[0];
    const { content } = operation.responses[response.status] ?? operation.responses.default;
    if (content[type].schema.format === "binary") return text;
    const messages = text
      .trim()
      .split("\n")
      .map((line) => this.check(content, type, JSON.parse(line)));
    assert.equal(messages.at(-1).error, undefined, `${id}: ${messages.at(-1).error?.message}`);
    return type === lines ? messages.map(({ result }) => result) : messages[0];
  }
}

const idOf = ({ name }) => ({ id: name.split("/")[1] });

async function walkDatasets(api) {
  const columns = JSON.stringify({ name: "season", role: "COLUMN_ROLE_IGNORED" });
  const header = { fileName: "groups.csv", requestId: "a/b:c", columns, "options.header": true };
  const dataset = await api.call("UploadDataset", header, groupsCsv());
  assert.equal(dataset.columns[3].role, "COLUMN_ROLE_IGNORED");
  assert.equal((await api.call("GetUpload", { request_id: "a/b:c" })).dataset.name, dataset.name);
  assert.equal((await api.call("UploadDataset2", idOf(dataset), "id,x,y\nr240,1,1\n")).rowCount, "241");
  assert.equal((await api.call("GetDataset", { ...idOf(dataset), revision: 1 })).rowCount, "240");
  const { rows } = await api.call("ListRows", { ...idOf(dataset), indexes: [7, 0, 7] });
  assert.deepEqual(
    rows.map(({ id }) => id),
    ["r7", "r0", "r7"],
  );
  const messages = [{ header: {} }, { rows: { dense: { columnCount: 2, doubles: [1, 2, 3, "NaN"] } } }, { end: {} }];
  const typed = await api.call("UploadDataset3", {}, messages);
  assert.equal(typed.rowCount, "2");
  await api.call("DeleteDataset", idOf(typed));
  assert.equal((await api.call("ListDatasets")).datasets.length, 1);
  assert.equal((await api.call("StreamLayout", { ...idOf(dataset), maxRows: 9 }))[0].x.length, 9);
  assert.equal((await api.call("MeasureHubness2", { ...idOf(dataset), "features.scale": "SCALE_NONE" })).neighbors, 10);
  return dataset;
}

async function walkJobs(api, dataset) {
  assert.equal((await api.call("ListMethods")).methods[0].name, "auto");
  const wanted = { dataset: dataset.name, method: "global-kmeans", clusters: 4, options: { candidates: "2" } };
  const job = idOf(await api.call("CreateJob", { requestId: "one" }, wanted));
  const finished = (await api.call("WatchJob", job)).at(-1);
  assert.equal(finished.state, "STATE_SUCCEEDED");
  assert.deepEqual(await api.call("CancelJob", job), await api.call("GetJob", job));
  assert.equal((await api.call("ListJobs")).jobs.length, 1);

  const result = idOf({ name: finished.result });
  assert.equal((await api.call("GetResult", result)).agreement.accuracy, 1);
  const { clusters } = (await api.call("ListAssignments", { ...result, silhouettes: true })).assignments;
  assert.deepEqual((await api.call("StreamAssignments", result))[0].clusters, clusters);
  assert.deepEqual((await api.call("StreamLayout2", result))[0].clusters, clusters);
  assert.deepEqual(
    parseCsv(await api.call("ExportResult", result)).map(({ cluster }) => Number(cluster)),
    clusters,
  );
  assert.match(await api.call("ExportResult", { ...result, format: "EXPORT_FORMAT_JSONL" }), /^\{"row": ?0,/);
  const rows = { dense: { columnCount: 2, doubles: [3, 3] } };
  assert.deepEqual((await api.call("Predict", result, { rows })).clusters, [clusters[0]]);
  assert.deepEqual((await api.call("PredictFile", result, "x,y\n13,3\n"))[0].clusters, [clusters[1]]);
  assert.equal((await api.call("ListClusters", result)).clusters.length, 4);
  assert.deepEqual((await api.call("ListFeatureWeights", result)).features, []);
  assert.equal((await api.call("MeasureHubness", { ...result, neighbors: 5 })).neighbors, 5);
  await api.call("DeleteResult", idOf(await api.call("DeriveResult", result, { clusters: 2 })));
  assert.equal((await api.call("ListResults")).results.length, 1);
  await api.call("DeleteJob", job);
}

async function walkCampaigns(api, dataset) {
  const [strategy] = (await api.call("ListStrategies")).strategies;
  const made = await api.call("CreateCampaign", {}, { dataset: dataset.name, clusters: 4, strategy });
  const campaign = idOf(made);
  const change = { budget: "99", leaseDuration: "60s", instructions: "Not in the mask" };
  const updated = await api.call("UpdateCampaign", { ...campaign, updateMask: "budget,leaseDuration" }, change);
  assert.deepEqual([updated.budget, updated.leaseDuration, updated.instructions], ["99", "60s", ""]);
  const annotator = "walker";
  const [{ left, right }] = (await api.call("NextQuestions", campaign, { annotator })).questions;
  const answers = [{ left: left.index, right: right.index, verdict: trueVerdict(left.index, right.index) }];
  await api.call("SubmitAnswers", campaign, { annotator, answers, nextCount: 1 });
  await api.call("ChangeConstraint", { ...campaign, constraint_id: 1 }, { annotator, verdict: "VERDICT_SKIP" });
  assert.equal((await api.call("UndoAnswer", campaign, { annotator })).replaces, "2");
  await api.call("ReleaseQuestions", campaign, { annotator });
  const pairs = ["0 4 SAME", "4 8 SAME", "0 8 DIFFERENT"].map((pair) => pair.split(" "));
  await api.call("ImportConstraints", campaign, {
    pairs: pairs.map(([left, right, word]) => ({ left, right, verdict: `VERDICT_${word}` })),
  });
  assert.equal((await api.call("ListConflicts", campaign)).conflicts.length, 1);
  const log = await api.call("ListConstraints", { ...campaign, annotator, newestFirst: true });
  assert.deepEqual(
    log.constraints.map(({ id }) => id),
    ["3", "2", "1"],
  );
  assert.equal(parseCsv(await api.call("ExportConstraints", { ...campaign, history: true })).length, 6);
  assert.equal((await api.call("ListAnnotators", campaign)).annotators[0].name, annotator);
  assert.ok((await api.call("ListNeighborhoods", campaign)).neighborhoods.length > 0);
  const ids = (await api.call("GetClustering", campaign)).clusters.map(({ id }) => id);
  const named = await api.call(
    "NameCluster",
    { ...campaign, cluster: ids[0] },
    { cluster: ids[1], displayName: "First" },
  );
  assert.equal(named.clusters[0].displayName, "First", "the path outweighs the body");
  const [{ clusters }] = await api.call("StreamLayout3", { ...campaign, maxRows: 50 });
  const colors = await api.call("StreamLayout3", { ...campaign, maxRows: 50, clustersOnly: true });
  assert.deepEqual(colors, [{ rows: [], x: [], y: [], clusters }]);
  await api.call("MergeClusters", campaign, { clusters: ids.slice(0, 2) });
  assert.equal((await api.call("SnapshotCampaign", campaign)).source, made.name);
  assert.equal((await api.call("GetCampaign", campaign)).name, (await api.call("ListCampaigns")).campaigns[0].name);
  await api.call("DeleteCampaign", { ...campaign, force: true });
}

test("the description is valid OpenAPI, with a route for every call", async (t) => {
  const description = await describe(await Server.start(t));
  assert.deepEqual(await new Validator().validate(description), { valid: true });

  // Workers speak gRPC, and a call that streams both ways has a twin that does not.
  const files = readdirSync(inRepository("proto/akin/v1")).filter((file) => file !== "worker.proto");
  const protos = files.map((file) => readFileSync(inRepository(`proto/akin/v1/${file}`), "utf8")).join("");
  const calls = [...protos.matchAll(/^ *rpc (\w+)/gm)].map(([, name]) => name);
  const routed = operationsOf(description).map(({ operationId }) => operationId);
  assert.deepEqual(calls.filter((name) => !routed.includes(name)).sort(), ["Annotate", "StreamPredict"]);
});

test("every route does what the description says", async (t) => {
  const server = await Server.start(t);
  const api = new DescribedClient(server, await describe(server));
  const dataset = await walkDatasets(api);
  await walkJobs(api, dataset);
  await walkCampaigns(api, dataset);
  const token = await api.call("CreateToken", {}, { role: "ROLE_SERVICE", expireTime: "2999-01-01T00:00:00Z" });
  assert.ok((await api.call("ListTokens")).tokens.some(({ name }) => name === token.name));
  await api.call("DeleteToken", idOf(token));
  assert.equal((await api.call("GetCaller")).role, "ROLE_ADMINISTRATOR");
  const database = (await api.call("StreamBackup")).find(({ path }) => path === "akin.db");
  assert.match(atob(database.data), /^SQLite format 3/);
  await assert.rejects(api.call("GetJob", { id: 404 }), /jobs\/404/);

  const untried = api.operations.map(({ operationId }) => operationId).filter((id) => !api.used.has(id));
  assert.deepEqual(untried, []);
});
