import assert from "node:assert/strict";
import test from "node:test";

import {
  allSaved,
  answer,
  assertSound,
  click,
  downloadBy,
  launchBrowser,
  openPage,
  PHONE,
  shownRows,
  standing,
} from "./support/browser.js";
import { assertGroupsFound, GROUPS, groupsCsv, parseCsv, trueVerdict } from "./support/data.js";
import { ADMIN_TOKEN, eventually, Server } from "./support/server.js";

async function inviteOnPage(owner, name) {
  await owner.getByLabel("Annotator's name").fill(name);
  await click(owner, "Make a link");
  return owner.getByLabel(`The link for ${name}`).inputValue();
}

/** A server with a campaign, and the page of its annotator, "guest". */
async function startAnnotating(t, options) {
  const server = await Server.start(t);
  const campaign = await server.campaignOn("groups.csv", groupsCsv(), { clusters: GROUPS });
  const invitation = await server.invite(campaign, "guest");
  const page = await openPage(await launchBrowser(t), invitation.link, options);
  const stored = async () => standing(await server.log(campaign), "guest");
  return { server, campaign, invitation, page, stored };
}

test("an upload, two annotators at once, an undo, a reload and a download, under a prefix", async (t) => {
  const server = await Server.start(t, { flags: ["--http-public-url", "https://akin.test/team/akin"] });
  const browser = await launchBrowser(t);
  const owner = await openPage(browser, `${server.url}/team/akin`);
  await owner.getByLabel("Token").fill(ADMIN_TOKEN);
  await click(owner, "Sign in");
  const file = { name: "groups.csv", mimeType: "text/csv", buffer: Buffer.from(groupsCsv()) };
  await owner.getByLabel("Drop a file").setInputFiles(file);
  await owner.getByLabel("role of season").selectOption("ignored");
  await assertSound(owner);
  await click(owner, "Apply the changes");
  await owner.getByText("Apply the changes").waitFor({ state: "hidden" });
  await owner.getByLabel("Number of clusters").first().fill(String(GROUPS));
  await click(owner, "Start a campaign");
  await owner.getByRole("link", { name: "Manage" }).click();
  const links = [await inviteOnPage(owner, "first"), await inviteOnPage(owner, "second")];
  const { datasets } = await server.call("GET", "datasets");
  assert.deepEqual(
    datasets.map(({ columns }) => columns[3].role),
    ["COLUMN_ROLE_IGNORED"],
  );

  const pages = await Promise.all(links.map((link) => openPage(browser, link)));
  const requests = [];
  pages[0].on("request", (request) => requests.push(request.url()));
  const given = await Promise.all(pages.map((page) => answer(page, 15)));
  await pages[0].keyboard.press("u");
  const undone = given[0].pop();
  assert.ok(undone.startsWith(`${(await shownRows(pages[0])).join(" ")} `), "the undone question comes back");
  await pages[0].reload();
  const later = await Promise.all(pages.map((page) => answer(page, 15)));
  await Promise.all(pages.map(allSaved));

  const log = await server.log({ name: "campaigns/1" });
  assert.deepEqual(standing(log, "first"), [...given[0], ...later[0]]);
  assert.deepEqual(standing(log, "second"), [...given[1], ...later[1]]);
  await owner.getByRole("row", { name: "first 29" }).waitFor();
  await assertSound(owner);
  await pages[0].locator(".figures").getByText("59", { exact: true }).waitFor();
  await pages[0].getByText("4 clusters · 240 rows").waitFor();
  await assertSound(pages[0]);
  assert.equal(pages[0].url(), `${server.url}/team/akin/#/campaigns/1`, "the token has left the address");

  await pages[0].getByRole("link", { name: "Results" }).click();
  const { name, text } = await downloadBy(pages[0], "Download CSV");
  assert.equal(name, "groups-clusters.csv");
  assert.equal(parseCsv(text).length, 240);
  assertGroupsFound(parseCsv(text));
  await pages[0]
    .getByText("60 rows · 25%")
    .nth(GROUPS - 1)
    .waitFor();
  await assertSound(pages[0]);
  assert.doesNotMatch(text + (await pages[0].content()), /secret-/, "an annotator sees no label");
  assert.deepEqual(
    requests.filter((url) => !url.startsWith(`${server.url}/team/akin/`)),
    [],
  );
});

test("no answer is lost to a lost connection, a reload, a crash or a lost response", async (t) => {
  const { server, page, stored } = await startAnnotating(t);
  const given = await answer(page, 20);
  await allSaved(page);

  // The next question is there already, so it needs no server.
  await page.route("**/answers*", (route) => route.abort());
  given.push(...(await answer(page, 2)));
  await page.keyboard.press("u");
  given.pop();
  await page.getByText("kept in this browser").waitFor();
  await page.reload();
  await page.getByText("kept in this browser").waitFor();
  assert.equal((await stored()).length, 20);
  await page.unrouteAll();
  await allSaved(page);
  assert.deepEqual(await stored(), given);

  await shownRows(page);
  await server.stop("SIGKILL");
  given.push(...(await answer(page, 1)));
  await page.getByText("1 answer kept in this browser").waitFor();
  await server.restart();
  await allSaved(page);
  assert.deepEqual(await stored(), given);

  // The server takes the undo, but the page does not hear of that, and repeats it.
  await page.route("**/answers:undo", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.keyboard.press("u");
  await allSaved(page);
  assert.deepEqual(await stored(), given.slice(0, -1));
  assert.deepEqual(page.faults, []);
});

test("the map follows the answers of others, and the curve outlasts the server", async (t) => {
  const { server, campaign, page } = await startAnnotating(t);
  await page.getByText("4 clusters · 240 rows").waitFor();
  const picture = () => page.locator(".map canvas").evaluate((canvas) => canvas.toDataURL());
  const before = await picture();
  const { clusters } = await server.call("GET", `${campaign.name}/clustering`);
  await server.call("POST", `${campaign.name}/clusters:merge`, { clusters: [clusters[0].id, clusters[1].id] });
  await eventually(async () => assert.ok((await picture()) !== before));

  const curve = async () => (await server.call("GET", campaign.name)).curve.map(({ answerCount }) => answerCount);
  const awaitEnd = (count) => eventually(async () => assert.equal((await curve()).at(-1), count));
  await answer(page, 3);
  await awaitEnd("3");
  await answer(page, 2);
  await awaitEnd("5");
  await page.keyboard.press("u");
  await awaitEnd("4");
  await server.stop("SIGTERM");
  await server.restart();
  assert.deepEqual((await curve()).slice(-2), ["3", "4"]);
  const points = (await curve()).length;
  await page.reload();
  assert.equal(await page.locator("polyline.movement").evaluate((line) => line.points.length), points);
});

test("an answer waits for a new invitation when the old one is revoked", async (t) => {
  const { server, campaign, invitation, page, stored } = await startAnnotating(t);
  await page.route("**/answers", (route) => route.abort());
  const given = await answer(page, 1);
  await server.call("DELETE", invitation.name);
  await page.unrouteAll();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.deepEqual(await stored(), []);
  await page.goto((await server.invite(campaign, "guest")).link);
  await eventually(async () => assert.deepEqual(await stored(), given));
});

test("the keyboard alone changes an answer, and settles a conflict", async (t) => {
  const { server, campaign, page, stored } = await startAnnotating(t);
  const [skipped] = await answer(page, 1, () => "VERDICT_SKIP");
  const tabTo = async (locator) => {
    for (let presses = 0; !(await locator.evaluate((element) => element === document.activeElement)); ++presses) {
      assert.ok(presses < 30, "Tab reaches it");
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(page.getByRole("tab", { name: "Progress" }));
  await page.keyboard.press("ArrowRight");
  await tabTo(page.getByRole("button", { name: "? Skip" }));
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByText("You said: skip").waitFor();
  await assertSound(page);
  await page.keyboard.press("n");
  await page.getByRole("button", { name: "≠ Different" }).waitFor();
  assert.deepEqual(
    await stored(),
    [skipped.replace("SKIP", "DIFFERENT")],
    "the key has not also answered the question",
  );

  const pairs = [
    [100, 104, "SAME"],
    [104, 108, "SAME"],
    [100, 108, "DIFFERENT"],
  ];
  const answers = pairs.map(([left, right, word]) => ({ left, right, verdict: `VERDICT_${word}` }));
  await server.call("POST", `${campaign.name}/answers`, { annotator: "guest", answers });
  await page.getByRole("tab", { name: /Conflicts\s*1/ }).waitFor();
  await tabTo(page.getByRole("tab", { name: "History" }));
  await page.keyboard.press("ArrowRight");
  await tabTo(page.locator(".conflict").getByRole("button", { name: "≠ Different" }));
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("t");
  await page.getByText("No answer contradicts another.").waitFor();
});

test("on a phone, the buttons are in reach, and two picked rows make an answer", async (t) => {
  const { server, campaign, page, stored } = await startAnnotating(t, { ...PHONE, colorScheme: "dark" });
  await server.call("PATCH", `${campaign.name}?updateMask=budget`, { budget: 1 });
  const [left, right] = await shownRows(page);
  await assertSound(page);
  const control = page.getByRole("button", {
    name: trueVerdict(left, right) === "VERDICT_SAME" ? "Same" : "Different",
  });
  const box = await control.boundingBox();
  assert.ok(box.height >= 44 && box.y + box.height <= PHONE.viewport.height);
  await control.tap();

  await page.getByRole("link", { name: "See the clusters" }).tap();
  const picked = [];
  for (const cluster of [0, 1]) {
    const row = page.locator(".cluster").nth(cluster).locator("[data-row]").first();
    picked.push(await row.getAttribute("data-row"));
    await row.tap();
  }
  await page.getByRole("button", { name: "Together" }).tap();
  await eventually(async () => assert.equal((await stored())[1], `${picked.join(" ")} VERDICT_SAME`));
  await assertSound(page);
});
