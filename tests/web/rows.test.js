import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import test from "node:test";

import { adviceOn } from "../../server/web/campaign/advice.js";
import { findShape } from "../../server/web/rows/pixels.js";
import { assertSound, launchBrowser, openPage, shownRows } from "./support/browser.js";
import { npyFile, seededRandom, spotPixels } from "./support/data.js";
import { eventually, Server } from "./support/server.js";

const jsonLines = (count, rowAt) => Array.from({ length: count }, (_, row) => JSON.stringify(rowAt(row))).join("\n");
const spotOf = (row, side) => spotPixels(side, side, 3 + (row % 7), 3 + (row % 5));

/** A host of pictures, which notes what is asked of it. */
async function startPictureHost() {
  const requests = [];
  const host = createServer((request, response) => {
    requests.push(request);
    response.setHeader("Content-Type", "image/svg+xml");
    response.end('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>');
  }).listen(0, "127.0.0.1");
  await once(host, "listening");
  host.unref();
  return { url: `http://127.0.0.1:${host.address().port}`, requests };
}

test("each kind of cell is shown as suits it", async (t) => {
  const server = await Server.start(t, { open: true });
  const browser = await launchBrowser(t);
  const ask = async (...source) => openPage(browser, `${server.url}/#/${(await server.campaignOn(...source)).name}`);

  await t.test("markup stays text, and differences are marked", async () => {
    const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
    const rowAt = (row) => ({ [markup]: row * row, kind: markup, note: `${markup} shared words in text${row}` });
    const columns = [
      { name: "note", type: "COLUMN_TYPE_TEXT" },
      { name: "kind", type: "COLUMN_TYPE_CATEGORY" },
    ];
    const page = await ask("a.jsonl", jsonLines(30, rowAt), { instructions: markup, displayName: markup }, columns);
    const [left, right] = await shownRows(page);
    assert.deepEqual(await page.locator(".texts p").allTextContents(), [rowAt(left).note, rowAt(right).note]);
    assert.deepEqual(await page.locator(".differs").allTextContents(), [`${markup}${left * left}≠${right * right}`]);
    assert.deepEqual(await page.locator(".agrees").allTextContents(), [`kind${markup}=${markup}`]);
    assert.deepEqual((await page.locator(".texts p").first().locator("mark").allTextContents()).slice(-2), [
      "shared",
      "words",
    ]);
    await page.getByRole("link", { name: "Results" }).click();
    await page.locator(".typical").getByText(markup).first().waitFor();
    assert.equal(await page.locator("main img").count(), 0);
    assert.equal(await page.title(), `${markup} · Akin`);
    await assert.rejects(page.evaluate("document.body.innerHTML = '<b>'"), /TrustedHTML/);
  });

  await t.test("a linked picture is loaded, and learns nothing of the page", async () => {
    const host = await startPictureHost(t);
    const rowAt = (row) => ({
      size: row * row,
      photo: `${host.url}/${row}.png`,
      other: `javascript:alert(${row})//.png`,
    });
    const page = await ask("a.jsonl", jsonLines(30, rowAt), {}, [{ name: "other", type: "COLUMN_TYPE_IMAGE_LINK" }]);
    const rows = await shownRows(page);
    const loaded = () =>
      page.locator(".question img").evaluateAll((all) => all.map((one) => one.naturalWidth && one.src));
    await eventually(async () =>
      assert.deepEqual(
        await loaded(),
        rows.map((row) => rowAt(row).photo),
      ),
    );
    await page.getByText(rowAt(rows[0]).other).waitFor();
    assert.deepEqual(
      host.requests.filter(({ headers }) => headers.referer || headers.authorization),
      [],
    );
    await assertSound(page);
  });

  const spots = (side) => Array.from({ length: 35 }, (_, row) => spotOf(row, side));
  const csv = (rows) => [rows[0].map((_, pixel) => `pixel${pixel}`), ...rows].join("\n");
  for (const [name, side, bytes] of [
    ["a.npy", 12, npyFile(Uint8Array.from(spots(12).flat()), 144)],
    ["wider than a question.csv", 32, csv(spots(32))],
  ]) {
    await t.test(`the pixels of ${name} are drawn`, async () => {
      const page = await ask(name, bytes);
      const [left] = await shownRows(page);
      const read = (canvas) => [...canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data];
      const reds = async () =>
        (await page.locator(".question canvas").first().evaluate(read)).filter((_, i) => i % 4 === 0);
      await eventually(async () => assert.deepEqual(await reds(), spotOf(left, side)));
    });
  }
});

test("pictures are told from other numbers, with their shape", () => {
  const random = seededRandom(1);
  const two = (make) => [make(0), make(1)];
  const gray = (row) => spotPixels(20, 15, 6 + 5 * row, 7);
  assert.deepEqual(findShape(two(gray)), { width: 20, height: 15, channels: 1, planar: false });
  const interleaved = (row) => gray(row).flatMap((value) => [value, 255 - value, 80]);
  assert.deepEqual(findShape(two(interleaved)), { width: 20, height: 15, channels: 3, planar: false });
  const noise = () => Array.from({ length: 1024 }, random);
  const series = (row) => Array.from({ length: 400 }, (_, time) => Math.sin(row + time / 30));
  assert.equal(findShape(two(noise)), undefined);
  assert.equal(findShape(two(series)), undefined);
});

test("the advice is to stop only once the estimate and the clusters have settled", () => {
  const point = (answers, estimatedAccuracy) => ({ answerCount: String(answers), estimatedAccuracy, movement: 0 });
  const stops = (curve, progress) => adviceOn({ state: "STATE_ACTIVE", curve, progress }).stop;
  assert.equal(stops([point(70, 0.9)], point(100, 0.905)), true);
  assert.equal(stops([point(70, 0.8)], point(100, 0.96)), true);
  assert.equal(stops([point(70, 0.8), point(99, 0.9)], point(100, 0.9)), false);
  assert.equal(stops([point(70, 0.9)], { ...point(100, 0.9), movement: 0.1 }), false);
  assert.equal(stops([point(70, 0.9)], { ...point(100, 0.9), openConflictCount: 1 }), false);
  assert.equal(stops([point(5, 0.9)], point(10, 0.9)), false);
});
