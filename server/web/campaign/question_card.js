import { pairView } from "../rows/pair.js";
import { choiceBar, VERDICTS } from "../rows/verdicts.js";
import { h, redraw, say } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { questionKey, QuestionQueue } from "./question_queue.js";

/** @type {Record<string, string[]>} */
const INTERMISSIONS = {
  "": ["One moment", "The next question is on its way."],
  STATE_ACTIVE: ["Waiting for the others", "Every useful question is with somebody else. Yours comes by itself."],
  STATE_BUDGET_SPENT: ["That is all. Thank you!", "The campaign has all the answers that it asked for."],
  STATE_EXHAUSTED: ["That is all. Thank you!", "There is nothing left to ask."],
};

/**
 * Says whether the answers have reached the server.
 * @param {import("./live_campaign.js").LiveCampaign} live
 */
export function savingStatus({ outbox, signal }) {
  const status = h("p", { class: "saving" });
  const update = () => {
    const waiting = outbox.entries.length;
    status.classList.toggle("held-up", outbox.trouble !== "");
    // Only trouble is worth interrupting a screen reader for.
    status.ariaLive = outbox.trouble ? "polite" : "off";
    if (outbox.trouble) say(status, `${counted(waiting, "answer")} kept in this browser for now. ${outbox.trouble}`);
    else say(status, waiting > 0 ? "Saving…" : "All answers saved");
  };
  outbox.addEventListener("change", update, { signal });
  update();
  return status;
}

/**
 * The question on show, and the keys that answer it.
 * @param {import("./live_campaign.js").LiveCampaign} live
 * @param {(question?: Question) => void} onShow
 */
export function questionCard(live, onShow) {
  const { store, signal } = live;
  const stage = h("div", {
    class: "stage",
    tabindex: 0,
    role: "group",
    "aria-label": "The two rows",
    "aria-live": "polite",
  });
  /** @type {Map<string, HTMLElement>} Drawn ahead, so that their pictures are loaded by their turn. */
  let views = new Map();

  const update = () => {
    const [question] = queue.questions;
    for (const { left, right } of queue.questions) [left, right].forEach((row) => store.remember(row));
    views = new Map(
      queue.questions.map((one) => [
        questionKey(one),
        views.get(questionKey(one)) ?? pairView([one.left, one.right], store),
      ]),
    );
    for (const control of bar.buttons.slice(0, -1)) control.ariaDisabled = String(!question);
    const shown = question ? questionKey(question) : queue.state;
    if (stage.dataset.shown === shown) return;
    stage.dataset.shown = shown;
    const [title, text] = INTERMISSIONS[queue.state];
    const results =
      /SPENT|EXHAUSTED/.test(queue.state) && h("a", { href: `#/${live.campaign.name}/results` }, "See the clusters");
    redraw(
      stage,
      views.get(shown) ?? h("div", { class: "intermission" }, h("h3", {}, title), h("p", {}, text), results),
    );
    stage.scrollTop = 0;
    onShow(question);
  };

  const queue = new QuestionQueue(live, update);
  /** @type {Verdict[]} */
  const verdicts = ["VERDICT_SAME", "VERDICT_DIFFERENT", "VERDICT_SKIP"];
  const bar = choiceBar([
    ...verdicts.map((verdict) => ({ ...VERDICTS[verdict], act: () => queue.answer(verdict) })),
    { label: "Undo", key: "u", kind: "minor", act: () => queue.undo() },
  ]);
  addEventListener("keydown", (event) => document.querySelector("dialog") || bar.onKey(event), { signal });
  live.on("amended", () => queue.forgetAnswered());

  const showRanges = async () => {
    if (!(await store.survey(Number(live.clustering?.rowCount)))) return;
    views.clear();
    delete stage.dataset.shown;
    update();
  };
  live.addEventListener("clustering", showRanges, { signal, once: true });

  const instructions = h("p", { class: "instructions", dir: "auto" }, live.campaign.instructions);
  live.on("progress", () => say(instructions, live.campaign.instructions));
  update();
  const heading = h("header", {}, h("h2", {}, "Do these two belong together?"), savingStatus(live));
  return h("section", { class: "card question" }, heading, instructions, stage, bar.element);
}
