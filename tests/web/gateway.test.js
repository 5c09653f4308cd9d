import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { get as getOverTls } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import test from "node:test";

import { groupsCsv, parseCsv } from "./support/data.js";
import { ADMIN_TOKEN, eventually, launch, readyWords, scratchFolder, Server } from "./support/server.js";

/** Sends the text as it is, and returns all that comes back before the server closes the connection. */
async function exchange(server, text, { hangUp = false } = {}) {
  const socket = connect(new URL(server.url).port, "127.0.0.1");
  let received = "";
  socket.on("data", (bytes) => (received += bytes)).on("error", () => {});
  socket[hangUp ? "end" : "write"](text);
  await new Promise((resolve) => socket.on("close", resolve));
  return received;
}

const statuses = (received) => [...received.matchAll(/^HTTP\/1\.1 (\d+)/gm)].map(([, status]) => Number(status));

/** The head of a request, whose headers fetch would not let a test choose. */
function head(line, headers = {}) {
  const fields = Object.entries({ Host: "localhost", Connection: "close", ...headers });
  return `${line} HTTP/1.1\r\n${fields.map(([name, value]) => `${name}: ${value}\r\n`).join("")}\r\n`;
}

const statusOf = async (server, line, headers) => statuses(await exchange(server, head(line, headers)))[0];

async function assertError(response, code, status, message) {
  const { error } = await (await response).json();
  assert.deepEqual([(await response).status, error.code, error.status], [code, code, status]);
  assert.match(error.message, message);
}

test("an error has its HTTP status, and names its cause", async (t) => {
  const server = await Server.start(t);
  const invalid = [400, "INVALID_ARGUMENT"];
  await assertError(server.fetch("GET", "jobs/9"), 404, "NOT_FOUND", /jobs\/9/);
  await assertError(server.fetch("GET", "jbos"), 404, "NOT_FOUND", /no route \/v1\/jbos/);
  await assertError(server.fetch("PUT", "jobs", "{}"), 405, "UNIMPLEMENTED", /takes POST, GET/);
  await assertError(server.fetch("GET", "jobs?pagesize=1"), ...invalid, /no field "pagesize"/);
  await assertError(server.fetch("GET", "jobs?pageSize=many"), ...invalid, /many/);
  await assertError(server.fetch("GET", "jobs?%FF=1"), ...invalid, /no field/);
  await assertError(server.fetch("POST", "jobs", { datsaet: "datasets/1" }), ...invalid, /datsaet/);
  for (const body of ["{", "[]", "null", '{"clusters": 1} x', `{"features":${"[".repeat(100_000)}`]) {
    await assertError(server.fetch("POST", "jobs", body), ...invalid, /Cannot read a Job/);
  }
  await assertError(server.fetch("POST", "datasets", "x\n1\n2\n3O\n"), ...invalid, /line 4/);
  await assertError(server.fetch("POST", "datasets", new FormData()), ...invalid, /--data-binary/);
  await assertError(server.fetch("POST", "datasets:upload", '{"header":{}}\n{"rose":1}'), ...invalid, /Line 2/);
  await assertError(server.fetch("POST", "datasets:upload", '{"header":{}}'), 409, "ABORTED", /end marker/);
  await assertError(server.fetch("GET", "results/9:export"), 404, "NOT_FOUND", /results\/9/);
  await assertError(server.fetch("GET", "jobs/9:watch"), 404, "NOT_FOUND", /jobs\/9/);
  for (const authorization of ["", "Bearer", "Bearer wrong", "Basic YQ==", "Bearer a%0Ab", "Bearer \xe9"]) {
    await assertError(
      server.fetch("GET", "jobs", null, { headers: { authorization } }),
      401,
      "UNAUTHENTICATED",
      /oken/,
    );
  }
});

test("input past a limit is refused without being read", async (t) => {
  const server = await Server.start(t, { open: true });
  assert.equal(await statusOf(server, "POST /v1/jobs", { "Content-Length": 17 << 20 }), 413);
  const chunk = `100000\r\n${" ".repeat(1 << 20)}\r\n`;
  for (const path of ["jobs", "datasets:upload"]) {
    const endless = head(`POST /v1/${path}`, { "Transfer-Encoding": "chunked" }) + chunk.repeat(17);
    assert.deepEqual(statuses(await exchange(server, endless)), [413]);
  }
  const huge = head("POST /v1/datasets", { "Content-Length": 2 ** 40 }) + "x".repeat(8 << 20);
  assert.match(await exchange(server, huge), /OUT_OF_RANGE/);
  assert.equal(await statusOf(server, `GET /v1/jobs?pageToken=${"x".repeat(9000)}`), 414);
  assert.deepEqual(statuses(await exchange(server, `GET / HTTP/1.1\r\n${"A: b\r\n".repeat(20_000)}`)), [400]);
  assert.equal(await statusOf(server, "GET /", { Range: `bytes=${"0-1,".repeat(2000)}0-1` }), 200);
  assert.equal(await statusOf(server, "POST /v1/jobs", { "Content-Length": -1 }), 400);
  assert.equal(await statusOf(server, "POST /v1/datasets", { "Content-Length": 9, "Content-Encoding": "gzip" }), 400);
  assert.equal(await statusOf(server, "GET /v1/jobs"), 200);
});

test("an upload that is cut off stores nothing, and can be resumed", async (t) => {
  const server = await Server.start(t, { open: true });
  const csv = groupsCsv(60_000);
  const path = "datasets?fileName=big.csv&requestId=big";
  const sent = 1_500_000;
  await exchange(server, head(`POST /v1/${path}`, { "Content-Length": csv.length }) + csv.slice(0, sent), {
    hangUp: true,
  });
  for (const body of ["6\r\nx\n1\n2\n\r", "6\r\nx\n1\n2\n3\n\r\n0\r\n\r\n"]) {
    await exchange(server, head("POST /v1/datasets", { "Transfer-Encoding": "chunked" }) + body, { hangUp: true });
  }
  assert.deepEqual((await server.call("GET", "datasets")).datasets, []);

  const offset = Number((await server.call("GET", "uploads/big")).receivedBytes[0]);
  assert.ok(offset > 0 && offset <= sent);
  const dataset = await server.call("POST", `${path}&offset=${offset}`, csv.slice(offset));
  const job = await server.call("POST", "jobs", { dataset: dataset.name, method: "kmeans", clusters: 2 });
  await (await server.fetch("GET", `${job.name}:watch`)).text();
  const { result } = await server.call("GET", job.name);
  const exported = await server.fetch("GET", `${result}:export?originalColumns=true`);
  assert.equal(exported.headers.get("content-disposition"), 'attachment; filename="results-1.csv"');
  const cells = (text) =>
    parseCsv(text)
      .map(({ id, x }) => `${id} ${x}`)
      .join();
  assert.ok(cells(await exported.text()) === cells(csv));
  assert.equal((await server.call("POST", "datasets", new Blob([csv]).stream())).rowCount, "60000");
});

test("a foreign page cannot drive a server on loopback", async (t) => {
  const flags = ["--http-origin", "https://Tool.test:443", "--http-host", "akin.test"];
  const server = await Server.start(t, { open: true, flags });
  for (const Host of ["localhost:1", "127.0.0.1", "[::1]:80", "AKIN.test:8"]) {
    assert.equal(await statusOf(server, "GET /v1/jobs", { Host }), 200, Host);
  }
  for (const Host of ["other.test", "localhost.other.test", "127.0.0.1.other.test", ""]) {
    assert.equal(await statusOf(server, "GET /v1/jobs", { Host, Origin: `http://${Host}` }), 403, Host);
  }
  for (const Origin of ["https://other.test", "null", "http://localhost:8000", "http://tool.test"]) {
    const received = await exchange(server, head("OPTIONS /v1/jobs", { Origin }));
    assert.deepEqual([statuses(received), /Access-Control/.test(received)], [[403], false], Origin);
  }
  assert.equal(await statusOf(server, "GET /v1/jobs", { "Sec-Fetch-Site": "cross-site" }), 403);
  assert.equal(await statusOf(server, "GET /", { "Sec-Fetch-Site": "cross-site" }), 200);
  assert.equal(await statusOf(server, "GET /v1/jobs", { Origin: "http://localhost" }), 200);
  for (const verb of ["OPTIONS", "GET"]) {
    const listed = await exchange(server, head(`${verb} /v1/jobs`, { Origin: "https://tool.test" }));
    assert.match(listed, /^HTTP\/1\.1 20.*Access-Control-Allow-Origin: https:\/\/tool\.test\r/s);
  }

  // The body of a refused request is never taken for the next request.
  const inner = head("POST /v1/datasets", { "Content-Length": 6 }) + "x\n1\n2\n";
  const outer = { Origin: "https://other.test", Connection: "keep-alive", "Content-Length": inner.length };
  assert.deepEqual(statuses(await exchange(server, head("POST /v1/datasets", outer) + inner)), [403]);
  assert.deepEqual((await server.call("GET", "datasets")).datasets, []);
  const first = head("GET /v1/jobs", { Connection: "keep-alive" });
  assert.deepEqual(statuses(await exchange(server, first + inner)), [200, 200]);
});

test("idle connections keep nobody out, and do not delay the end", async (t) => {
  const server = await Server.start(t, { flags: ["--drain-seconds", "600"] });
  const sockets = Array.from({ length: 600 }, () =>
    connect(new URL(server.url).port, "127.0.0.1").on("error", () => {}),
  );
  t.after(() => sockets.forEach((socket) => socket.destroy()));
  await Promise.all(sockets.map((socket) => once(socket, "connect")));
  assert.equal((await server.fetch("GET", "jobs", null, { signal: AbortSignal.timeout(30_000) })).status, 200);
  assert.equal(await server.stop("SIGTERM"), 0);
});

test("a stream ends with its caller, or with an error on its last line", async (t) => {
  const server = await Server.start(t, { flags: ["--jobs", "0", "--max-streams", "1"] });
  const job = await server.call("POST", "jobs", { dataset: (await server.upload("a.csv", groupsCsv())).name });
  const leaving = new AbortController();
  assert.equal((await server.fetch("GET", `${job.name}:watch`, null, { signal: leaving.signal })).status, 200);
  await assertError(server.fetch("GET", `${job.name}:watch`), 429, "RESOURCE_EXHAUSTED", /stream/);
  leaving.abort();
  const watch = await eventually(async () => {
    const response = await server.fetch("GET", `${job.name}:watch`);
    assert.equal(response.status, 200);
    return response;
  });
  const [text] = await Promise.all([watch.text(), server.stop("SIGTERM")]);
  const lines = text.trim().split("\n").map(JSON.parse);
  assert.equal(lines[0].result.state, "STATE_QUEUED");
  assert.equal(lines.at(-1).error.status, "UNAVAILABLE");
});

test("with TLS and a client authority, only a certified caller is served, and renewed files are taken up", async (t) => {
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(scratchFolder(), name));
  const request = "req -x509 -newkey ed25519 -nodes -subj /CN=akin -addext subjectAltName=IP:127.0.0.1";
  const issue = () =>
    execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "ignore" });
  const credentials = () => ({ ca: readFileSync(cert), cert: readFileSync(cert), key: readFileSync(key) });
  issue();
  const flags = ["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert];
  const server = await Server.start(t, { flags });
  const first = credentials();
  const call = async (options) => {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    const [response] = await once(
      getOverTls(`${server.url}/v1/jobs`, { headers, agent: false, ...options }),
      "response",
    );
    return response.resume().statusCode;
  };
  assert.equal(await call(first), 200);
  await assert.rejects(call({ ca: first.ca }));
  assert.doesNotMatch(await exchange(server, head("GET /")), /HTTP/);

  writeFileSync(key, "half written");
  assert.equal(await call(first), 200);
  issue();
  assert.equal(await call(credentials()), 200);
  await assert.rejects(call({ ...first, ca: credentials().ca }));
});

test("a gateway on the socket passes on none of the socket's rights", async (t) => {
  const server = await Server.start(t, { open: true });
  const words = ["gateway", "--server", `unix:${server.folder}/data/akin.sock`, "--supervised", "--http-listen"];
  await assert.rejects(readyWords(launch(t, "akin-server", [...words, new URL(server.url).host])), /in use/);
  const gateway = launch(t, "akin-server", [...words, "127.0.0.1:0"]);
  const [url] = await readyWords(gateway);
  const { secret } = await server.invite(await server.campaignOn("a.csv", groupsCsv()), "guest");
  const statusWith = async (path, authorization) =>
    (await fetch(`${url}/v1/${path}`, { headers: { authorization } })).status;
  for (const authorization of ["", "Bearer", "Bearer %20", "Bearer wrong", "Basic YQ=="]) {
    assert.equal(await statusWith("tokens", authorization), 401, authorization);
  }
  assert.equal(await statusWith("tokens", `Bearer ${secret}`), 403);
  assert.equal(await statusWith("campaigns/1", `Bearer ${secret}`), 200);
  gateway.stdin.end();
  assert.deepEqual(await gateway.ended, [0, null]);
});
