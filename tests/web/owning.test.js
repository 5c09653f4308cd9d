import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "node:test";

import {
  allSaved,
  answer,
  assertSound,
  click,
  downloadBy,
  launchBrowser,
  openPage,
  standing,
} from "./support/browser.js";
import { assertGroupsFound, GROUPS, groupsCsv, parseCsv } from "./support/data.js";
import { eventually, launch, scratchFolder, Server } from "./support/server.js";

async function drop(page, name, text) {
  await page.getByText("Drop a file").waitFor();
  const dispatch = ([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  };
  await page.evaluate(dispatch, [name, text]);
}

test("a file that is refused is read again as told, and a job's result leads to a campaign", async (t) => {
  const server = await Server.start(t, { open: true });
  const page = await openPage(await launchBrowser(t), server.url);
  await drop(page, "groups.csv", groupsCsv().replace(/^r9,[^,]*/m, "r9,lost"));
  await page.getByRole("alert").getByText('"lost" is not a number').waitFor();
  await assertSound(page);
  await page.getByLabel("--missing").fill("lost");
  await page.getByLabel("--ignore").fill("season");
  await click(page, "Read it again");

  await page.getByLabel("Method").selectOption("kmeans");
  await page.getByText("Options").click();
  await page.getByLabel("restarts").fill("several");
  await page.getByLabel("Number of clusters").last().fill(String(GROUPS));
  await click(page, "Start a job");
  await page.getByRole("alert").getByText('"several"').waitFor();
  await page.getByLabel("restarts").fill("5");
  await click(page, "Start a job");
  const rows = parseCsv((await downloadBy(page, "With the data")).text).filter(({ id }) => id !== "r9");
  assertGroupsFound(rows);
  assert.equal(rows[0].label, "secret-0");

  const typical = page.locator(".cluster").first().locator("[data-row]");
  await typical.nth(0).click();
  await typical.nth(1).click();
  const picked = await Promise.all([0, 1].map((index) => typical.nth(index).getAttribute("data-row")));
  await click(page, "Apart");
  await page.getByRole("button", { name: "Rename" }).first().click();
  await page.getByRole("dialog").getByRole("textbox").fill("<i>North</i>");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "<i>North</i>" }).waitFor();
  assert.deepEqual(standing(await server.log({ name: "campaigns/1" }), "owner"), [
    `${picked.join(" ")} VERDICT_DIFFERENT`,
  ]);
  await assertSound(page);
});

test("a job is watched across a restart, and cancelled", async (t) => {
  const server = await Server.start(t, { open: true, flags: ["--jobs", "0"] });
  const job = await server.call("POST", "jobs", { dataset: (await server.upload("groups.csv", groupsCsv())).name });
  const page = await openPage(await launchBrowser(t), server.url);
  await page.getByRole("link", { name: "auto · queued" }).click();
  await page.getByText("Waiting for its turn").waitFor();
  await server.stop("SIGKILL");
  await page.getByText("The server cannot be reached.").waitFor();
  await server.restart();
  await page.getByText("Waiting for its turn").waitFor();
  await click(page, "Cancel");
  await page.getByText("The job was cancelled").waitFor();
  assert.equal((await server.call("GET", job.name)).state, "STATE_CANCELLED");
  await assertSound(page);
});

test("akin ask --web opens the page by a private file, and writes the clusters at the end", async (t) => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "groups.csv"), groupsCsv());
  writeFileSync(join(cwd, "browser"), '#!/bin/sh\nprintf %s "$1" >opened\n', { mode: 0o700 });
  const words = "ask groups.csv --web -k 4 --ignore season --data-dir data --out clusters.csv --annotator".split(" ");
  const akin = launch(t, "akin", [...words, "a & b"], { cwd, env: { ...process.env, BROWSER: "./browser" } });
  const opened = await eventually(() => /.+/.exec(readFileSync(join(cwd, "opened"), "utf8"))[0]);
  assert.equal(statSync(dirname(opened)).mode & 0o077, 0);

  const page = await openPage(await launchBrowser(t), `file://${opened}`);
  await answer(page, 12);
  await allSaved(page);
  await page.getByRole("button", { name: "a & b" }).waitFor();
  const { origin } = new URL(page.url());
  assert.ok(akin.errors.includes(`${origin}/#/campaigns/1?token=`));
  assert.equal((await fetch(`${origin}/v1/campaigns/1`)).status, 401);

  akin.stdout.resume();
  akin.stdin.write("\n");
  assert.deepEqual(await akin.ended, [0, null], akin.errors);
  assertGroupsFound(parseCsv(readFileSync(join(cwd, "clusters.csv"), "utf8")));
  assert.equal(existsSync(opened), false);
  const tokens = launch(t, "akin", ["tokens", "list", "--data-dir", "data"], { cwd });
  assert.doesNotMatch((await tokens.stdout.toArray()).join(""), /tokens\//);
  assert.deepEqual(await tokens.ended, [0, null]);
});
