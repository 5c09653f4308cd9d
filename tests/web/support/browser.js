import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";

import axe from "axe-core";
import { chromium } from "playwright-core";

import { trueVerdict } from "./data.js";

export const PHONE = { viewport: { width: 375, height: 700 }, isMobile: true, hasTouch: true, deviceScaleFactor: 2 };

/** $CHROMIUM, or else the one on the PATH. It closes when the test `t` ends. */
export async function launchBrowser(t) {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) });
  t.after(() => browser.close());
  return browser;
}

/** A page in a profile of its own. `page.faults` gathers its uncaught errors and what its policy has refused. */
export async function openPage(browser, url, options) {
  const page = await (await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options })).newPage();
  page.setDefaultTimeout(30_000);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.stack));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && page.faults.push(message.text()));
  await page.goto(url);
  return page;
}

export const click = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** The numbers of the two rows that the question shows, once there is one. */
export async function shownRows(page) {
  await page.locator(".question .names").waitFor();
  const names = await page.locator(".question .names h3").allTextContents();
  return names.length === 2 ? names.map((name) => Number(/\d+$/.exec(name))) : shownRows(page);
}

/** Answers questions by the keyboard, and returns each as "LEFT RIGHT VERDICT". */
export async function answer(page, count, judge = trueVerdict) {
  const given = [];
  while (given.length < count) {
    const [left, right] = await shownRows(page);
    const verdict = judge(left, right);
    await page.keyboard.press({ VERDICT_SAME: "y", VERDICT_DIFFERENT: "n", VERDICT_SKIP: "s" }[verdict]);
    given.push(`${left} ${right} ${verdict}`);
  }
  return given;
}

export const allSaved = (page) => page.getByText("All answers saved").waitFor({ state: "attached" });

/** The answers of a log that stand, as `answer` returns them. */
export const standing = (log, annotator) =>
  log
    .filter((entry) => entry.annotator === annotator && entry.replacedBy === "0" && !/RETRACTED/.test(entry.verdict))
    .map(({ left, right, verdict }) => `${left} ${right} ${verdict}`);

export async function downloadBy(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), click(page, name)]);
  return { name: download.suggestedFilename(), text: readFileSync(await download.path(), "utf8") };
}

/** Checks WCAG's rules that can be automated, that nothing sticks out sideways, and that no script has failed. */
export async function assertSound(page) {
  await page.evaluate(axe.source);
  await page.evaluate(() => Promise.allSettled(document.getAnimations().map((animation) => animation.finished)));
  const { violations } = await page.evaluate(() => window.axe.run({ runOnly: ["wcag2a", "wcag2aa"] }));
  assert.deepEqual(
    violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    [],
  );
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
  assert.deepEqual(page.faults, []);
}
