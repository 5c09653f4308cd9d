import { h, redraw, svg } from "../ui/dom.js";
import { counted, percent, whole } from "../ui/format.js";
import { adviceOn, curveOf } from "./advice.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [36, 372, 8, 108];

/** @param {Campaign} campaign */
function chart(campaign) {
  const points = curveOf(campaign);
  const most = Math.max(Number(campaign.progress.answerCount), 20);
  /** @param {CampaignProgress} point */
  const x = (point) => LEFT + ((RIGHT - LEFT) * Number(point.answerCount)) / most;
  /** @param {number} share */
  const y = (share) => BOTTOM - (BOTTOM - TOP) * share;
  /** @param {"estimatedAccuracy" | "movement"} measure */
  const line = (measure) => [
    svg("polyline", { class: measure, points: points.map((point) => `${x(point)},${y(point[measure])}`).join(" ") }),
    svg("circle", { class: measure, cx: x(campaign.progress), cy: y(campaign.progress[measure]), r: 3 }),
  ];
  const grid = [0, 0.5, 1].flatMap((share) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(share), y2: y(share) }),
    svg("text", { x: LEFT - 5, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ]);
  return svg(
    "svg",
    { class: "curve", viewBox: "0 0 380 126", role: "img", "aria-label": "Accuracy and movement by number of answers" },
    grid,
    svg("text", { x: LEFT, y: BOTTOM + 15 }, "0"),
    svg("text", { x: RIGHT, y: BOTTOM + 15, "text-anchor": "end" }, counted(most, "answer")),
    line("movement"),
    line("estimatedAccuracy"),
  );
}

/** @type {(value: string, label: string, kind: string) => HTMLElement} */
const figure = (value, label, kind) => h("div", { class: kind }, h("dt", {}, label), h("dd", {}, value));

/** @param {import("./live_campaign.js").LiveCampaign} live */
export function progressPanel(live) {
  const panel = h("div", { class: "progress" });
  const update = () => {
    const { progress, budget } = live.campaign;
    const advice = adviceOn(live.campaign);
    const figures = [
      figure(whole(progress.answerCount), budget === "0" ? "answers" : `of ${counted(budget, "answer")}`, "answers"),
      figure(percent(progress.estimatedAccuracy), "right, by estimate", "estimatedAccuracy"),
      figure(percent(progress.movement), "moved lately", "movement"),
    ];
    const verdict = h("p", { class: advice.stop ? "advice stop" : "advice" }, advice.text);
    redraw(panel, h("dl", { class: "figures" }, figures), chart(live.campaign), verdict);
  };
  live.on("progress", update);
  update();
  return panel;
}
