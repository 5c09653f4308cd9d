// Measures the page on a campaign of a million rows. Usage: node tests/web/by_hand/million_rows.js

import test from "node:test";

import { allSaved, answer, downloadBy, launchBrowser, openPage, shownRows } from "../support/browser.js";
import { npyFile, seededRandom } from "../support/data.js";
import { Server } from "../support/server.js";

const [ROWS, WIDTH, GROUPS, ANSWERS, PAUSE_MS] = [1_000_000, 16, 12, 60, 300];

/** Notes in the page how long it takes from each key press to the frame that shows the next question. */
function watchKeys() {
  window.waits = [];
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), { capture: true });
  const note = () => {
    const start = pressed;
    if (!start || !document.querySelector(".question .pair")) return;
    pressed = undefined;
    requestAnimationFrame(() => setTimeout(() => window.waits.push(performance.now() - start)));
  };
  new MutationObserver(note).observe(document.querySelector(".question .stage"), { childList: true });
}

test("a million rows", async (t) => {
  const timed = async (what, work) => {
    const start = performance.now();
    const outcome = await work();
    t.diagnostic(`${what}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
    return outcome;
  };
  const random = seededRandom(1);
  const centers = Float32Array.from({ length: GROUPS * WIDTH }, random);
  const values = new Float32Array(ROWS * WIDTH).map((_, i) => centers[i % centers.length] + random());
  const server = await Server.start(t);
  const browser = await launchBrowser(t);
  const campaign = await timed("upload and preparation", () =>
    server.campaignOn("million.npy", npyFile(values, WIDTH), { clusters: GROUPS }),
  );
  const page = await openPage(browser, "about:blank");
  const { link } = await server.invite(campaign, "guest");
  await timed("first question", () => page.goto(link).then(() => shownRows(page)));
  await timed("then the map", () => page.getByText("of 1,000,000 rows").waitFor());

  let recolorings = 0;
  page.on("response", (response) => (recolorings += response.url().includes("clustersOnly=true")));
  await page.evaluate(watchKeys);
  for (let count = 0; count < ANSWERS; ++count) {
    await answer(page, 1, (left, right) => (left % GROUPS === right % GROUPS ? "VERDICT_SAME" : "VERDICT_DIFFERENT"));
    await page.waitForTimeout(PAUSE_MS);
  }
  await allSaved(page);
  const waits = (await page.evaluate(() => window.waits)).map(Math.round).sort((a, b) => a - b);
  t.diagnostic(
    `key to next question: median ${waits[waits.length >> 1]} ms, longest ${waits.at(-1)} ms of ${waits.length}`,
  );
  t.diagnostic(`recolorings: ${recolorings}`);
  t.diagnostic(`script memory: ${Math.round((await page.evaluate(() => performance.memory.usedJSHeapSize)) / 1e6)} MB`);
  await timed("results", () =>
    page.goto(page.url() + "/results").then(() => page.locator(".cluster").first().waitFor()),
  );
  const { text } = await timed("download", () => downloadBy(page, "Download CSV"));
  t.diagnostic(`downloaded lines: ${text.trim().split("\n").length}`);
});
