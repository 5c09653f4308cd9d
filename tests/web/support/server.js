import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const inRepository = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
export const builtProgram = (name) => inRepository(`build/bin/${name}`);
export const ADMIN_TOKEN = "0123456789abcdef".repeat(3);

/** A folder that goes with the process. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "akin-web-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Starts a program, which is killed when the test `t` ends. */
export function launch(t, name, words, options) {
  const child = spawn(builtProgram(name), words, options);
  child.errors = "";
  child.stderr.on("data", (bytes) => (child.errors += bytes));
  child.ended = once(child, "close");
  t.after(() => child.kill("SIGKILL") && child.ended);
  return child;
}

/** The words after "ready" on the program's first line. */
export async function readyWords(child) {
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), child.ended]);
  assert.match(String(line), /^ready /, `${line}\n${child.errors}`);
  return line.split(" ").slice(1);
}

/** Repeats `check` until it stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + 60_000; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** A real akin-server on free loopback ports. Unless it is `open`, it requires tokens. */
export class Server {
  static async start(t, { flags = [], open = false } = {}) {
    const server = new Server();
    server.folder = scratchFolder();
    server.token = open ? "" : ADMIN_TOKEN;
    writeFileSync(join(server.folder, "token"), ADMIN_TOKEN);
    const access = open ? [] : ["--admin-token-file", join(server.folder, "token")];
    server.restart = async () => {
      const http = server.url ? new URL(server.url).host : "127.0.0.1:0";
      const words = ["--data-dir", join(server.folder, "data"), "--listen", "127.0.0.1:0", "--http-listen", http];
      server.process = launch(t, "akin-server", [...words, "--ready-fd", "1", ...access, ...flags]);
      [server.address, server.url] = await readyWords(server.process);
    };
    await server.restart();
    return server;
  }

  async stop(signal) {
    this.process.kill(signal);
    const [code] = await this.process.ended;
    return code;
  }

  /** An object is sent as JSON. */
  fetch(method, path, body, options = {}) {
    const headers = { ...(this.token && { authorization: `Bearer ${this.token}` }), ...options.headers };
    const bytes = body?.constructor === Object ? JSON.stringify(body) : body;
    return fetch(`${this.url}/v1/${path}`, { method, body: bytes, duplex: "half", ...options, headers });
  }

  async call(method, path, body) {
    const response = await this.fetch(method, path, body);
    const json = await response.json();
    assert.equal(response.status, 200, `${method} ${path}: ${json.error?.message}`);
    return json;
  }

  upload(fileName, bytes, columns = []) {
    const query = new URLSearchParams([
      ["fileName", fileName],
      ...columns.map((one) => ["columns", JSON.stringify(one)]),
    ]);
    return this.call("POST", `datasets?${query}`, bytes);
  }

  /** A campaign on a new dataset. */
  async campaignOn(fileName, bytes, settings = {}, columns = []) {
    const dataset = await this.upload(fileName, bytes, columns);
    return this.call("POST", "campaigns", { dataset: dataset.name, ...settings });
  }

  /** An annotator's token, with its link. */
  async invite(campaign, annotator) {
    const token = await this.call("POST", "tokens", { role: "ROLE_ANNOTATOR", annotator, campaigns: [campaign.name] });
    return { ...token, link: `${this.url}/#/${campaign.name}?token=${token.secret}` };
  }

  async log(campaign) {
    return (await this.call("GET", `${campaign.name}/constraints`)).constraints;
  }
}
