// Takes a picture of every view, with a table, texts and Fashion-MNIST (Xiao, Rasul and Vollgraf), to look at.
// It needs Debian's dataset-fashion-mnist. Usage: node tests/web/by_hand/screenshots.js FOLDER

import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { gunzipSync } from "node:zlib";

import { allSaved, answer, click, launchBrowser, openPage, PHONE, shownRows } from "../support/browser.js";
import { npyFile, seededRandom } from "../support/data.js";
import { ADMIN_TOKEN, Server } from "../support/server.js";

const random = seededRandom(7);
const oneOf = (choices) => choices[Math.floor(random() * choices.length)];
const around = (middle, spread) => middle + spread * (random() + random() + random() - 1.5);

function table() {
  const lines = Array.from({ length: 600 }, (_, row) => {
    const kind = row % 3;
    const plan = random() < 0.8 ? ["basic", "team", "enterprise"][kind] : "trial";
    const seats = Math.round(around([4, 20, 60][kind], [2, 12, 30][kind]));
    const hours = random() < 0.1 ? "" : around(9 + 5 * kind, 6).toFixed(1);
    const cells = [plan, oneOf(["north", "south", "east"]), seats, (seats * around(12, 4)).toFixed(2), hours];
    return `C-${row},${cells},${Math.round(around(20, 12))}\n`;
  });
  const bytes = `id,plan,region,seats,monthly_spend,weekly_hours,months_active\n${lines.join("")}`;
  return {
    file: "customers.csv",
    bytes,
    classOf: (row) => row % 3,
    clusters: 3,
    instructions: "The same kind of customer",
  };
}

function texts() {
  const topics = [
    ["My card was charged twice", "The invoice shows the wrong amount", "I would like a refund of the last payment"],
    ["I cannot reset my password", "The login page rejects my account", "No verification code reaches my phone"],
    ["My parcel has not arrived", "The tracking number shows no delivery", "The courier left a damaged package"],
    ["The application crashes on start", "After the update the screen freezes", "An error message blocks the export"],
  ];
  const fillers = [
    "This began last week.",
    "Please look into it soon.",
    "I have written about it before.",
    "Thank you.",
  ];
  const lines = Array.from({ length: 400 }, (_, row) => {
    const [first, second] = [oneOf(topics[row % 4]), oneOf(topics[row % 4])];
    const message = `${first}. ${oneOf(fillers)} ${first === second ? "" : `${second}. `}${oneOf(fillers)}`;
    return JSON.stringify({ message, channel: oneOf(["mail", "chat"]) });
  });
  const instructions = "Would the same team handle both tickets?";
  return { file: "tickets.jsonl", bytes: lines.join("\n"), classOf: (row) => row % 4, clusters: 4, instructions };
}

function pictures() {
  const read = (part) => gunzipSync(readFileSync(`/usr/share/datasets/fashion-mnist/t10k-${part}-ubyte.gz`));
  const labels = read("labels-idx1").subarray(8);
  const bytes = npyFile(read("images-idx3").subarray(16), 784);
  return {
    file: "fashion.npy",
    bytes,
    classOf: (row) => labels[row],
    clusters: 10,
    instructions: "The same kind of garment",
  };
}

for (const make of [table, texts, pictures]) {
  test(make.name, async (t) => {
    const { file, bytes, classOf, clusters, instructions } = make();
    const server = await Server.start(t);
    const browser = await launchBrowser(t);
    const shoot = async (page, view, fullPage = false) => {
      await page
        .getByText(/^(Drawing the map|Clustering)…$/)
        .first()
        .waitFor({ state: "hidden" });
      await page.waitForTimeout(2500);
      await page.screenshot({ path: join(process.argv[2], `${make.name}-${view}.png`), fullPage });
    };

    const owner = await openPage(browser, `${server.url}/#/?token=${ADMIN_TOKEN}`);
    await owner
      .getByLabel("Drop a file")
      .setInputFiles({ name: file, mimeType: "text/plain", buffer: Buffer.from(bytes) });
    await owner.getByLabel("Number of clusters").first().fill(String(clusters));
    await owner.getByLabel("Instructions").fill(instructions);
    await shoot(owner, "dataset", true);
    await click(owner, "Start a campaign");
    await answer(owner, 90, (left, right) => (classOf(left) === classOf(right) ? "VERDICT_SAME" : "VERDICT_DIFFERENT"));
    await allSaved(owner);
    await shoot(owner, "answer");
    await owner.getByRole("tab", { name: "History" }).click();
    await shoot(owner, "history");
    await owner.locator(".entry").first().click();
    await shoot(owner, "change");
    await owner.keyboard.press("Escape");
    const [{ left, right, verdict }] = await server.log({ name: "campaigns/1" });
    const answers = [{ left, right, verdict: verdict === "VERDICT_SAME" ? "VERDICT_DIFFERENT" : "VERDICT_SAME" }];
    await server.call("POST", "campaigns/1/answers", { annotator: "contrarian", answers });
    await owner.emulateMedia({ colorScheme: "dark" });
    await owner.getByRole("tab", { name: "Conflicts" }).click();
    await owner.locator(".conflict").first().waitFor();
    await shoot(owner, "conflicts");
    await owner.emulateMedia({ colorScheme: "light" });
    await owner.getByRole("link", { name: "Results" }).click();
    await owner.locator("[data-row]").first().click();
    await shoot(owner, "results");
    await owner.getByRole("link", { name: "Manage" }).click();
    await owner.getByLabel("Annotator's name").fill("guest");
    await click(owner, "Make a link");
    await shoot(owner, "manage");

    const phone = await openPage(browser, await owner.getByLabel("The link for").inputValue(), {
      ...PHONE,
      deviceScaleFactor: 1,
    });
    await shownRows(phone);
    await shoot(phone, "phone-answer", true);
    await phone.getByRole("link", { name: "Results" }).click();
    await shoot(phone, "phone-results", true);

    await owner.goto(`${server.url}/#/datasets/1`);
    await click(owner, "Start a job");
    await owner.getByText("The dataset").waitFor();
    await owner.screenshot({ path: join(process.argv[2], `${make.name}-job.png`) });
    await owner.locator(".cluster").first().waitFor();
    await shoot(owner, "job-result");
    await owner.goto(`${server.url}/#/`);
    await shoot(owner, "home");
  });
}
