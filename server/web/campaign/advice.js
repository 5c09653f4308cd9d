const FEWEST_ANSWERS = 20;
const SETTLED_MOVEMENT = 0.01;
const HIGH_ACCURACY = 0.95;
const SETTLED_GAIN = 0.01;

/**
 * The campaign's curve, up to the present.
 * @param {Campaign} campaign
 */
export function curveOf({ curve, progress }) {
  return [...curve.filter((point) => Number(point.answerCount) < Number(progress.answerCount)), progress];
}

/**
 * Whether to go on answering, and why.
 * @param {Campaign} campaign
 * @returns {{stop: boolean, text: string}}
 */
export function adviceOn(campaign) {
  const { state, progress } = campaign;
  if (state === "STATE_BUDGET_SPENT") return { stop: true, text: "Done: the budget of answers is spent." };
  if (state === "STATE_EXHAUSTED") return { stop: true, text: "Done: there is nothing left to ask." };
  const answers = Number(progress.answerCount);
  const earlier = curveOf(campaign).findLast((point) => Number(point.answerCount) <= 0.75 * answers);
  if (answers < FEWEST_ANSWERS) return { stop: false, text: "Keep going: it is too early to tell." };
  if (progress.openConflictCount > 0) return { stop: false, text: "Keep going: some answers contradict each other." };
  if (progress.movement > SETTLED_MOVEMENT) return { stop: false, text: "Keep going: the clusters still change." };
  if (progress.estimatedAccuracy >= HIGH_ACCURACY) return { stop: true, text: "You can stop: little changes now." };
  if (!earlier || Math.abs(progress.estimatedAccuracy - earlier.estimatedAccuracy) > SETTLED_GAIN) {
    return { stop: false, text: "Keep going: the estimate still changes." };
  }
  return { stop: true, text: "You can stop: the estimate is level." };
}
