#pragma once

// The default strategy's constants that were chosen by measurement. docs/questions.md says how they are used.
namespace akin::tuning {

// The model. Targets are 0 or 1, and kernels are 1 between equal rows.
inline constexpr double kNoise = 0.12;
// Added to every kernel, so that rows far from all others go the way that such rows have gone.
inline constexpr double kIntercept = 0.5;
// A kernel's weight is exp(-this x its squared error on rows left out).
inline constexpr double kErrorPenalty = 0.5;
// The prior mean that a starting cluster gives its rows.
inline constexpr double kStartStrength = 0.7;
// Chances are the softmax of this x the predictions.
inline constexpr double kSharpness = 6;
// The pull toward clusters of equal size is 1 / (this + the asked rows).
inline constexpr double kBalance = 10;

// A row's own doubt counts to this power, beside the doubt that it removes from others.
inline constexpr double kOwnDoubtPower = 0.7;

// The odds that two neighborhoods are one: these x the share of rows that could be in either, plus a base that is
// spread over all pairs.
inline constexpr double kMergeOdds = 4;
inline constexpr double kMergeOddsWithK = 3;
inline constexpr double kBaseMergeOdds = 0.6;
// The least odds worth a question at first. They have halved after so many answers.
inline constexpr double kLeastMergeOdds = 0.3;
inline constexpr double kMergeHalvingAnswers = 50;
// Merges that come to nothing may take so many questions, and this share of all.
inline constexpr double kFreeMerges = 8;
inline constexpr double kMergeShare = 0.15;
// What an indirect "different" counts for in a Separation, and all of them together.
inline constexpr double kIndirectDenial = 0.5;
inline constexpr double kAllIndirectDenials = 1.5;

// Checks bring only some of the wrong answers to light.
inline constexpr double kErrorsPerContradiction = 1.5;
// Once answers are known to err: the chance of a wrong place, and the odds of a missed merge, that call for a check.
inline constexpr double kRowDoubt = 0.15;
inline constexpr double kMergeDoubt = 0.1;
inline constexpr double kMergeDoubtAnswers = 100;  // After which the latter has halved.
// Until then: when occasional checks begin, how many answers lie between the first ones, and what is worth one.
inline constexpr double kFirstCheck = 26;
inline constexpr double kCheckEvery = 12;
inline constexpr double kSuspectedErrorRate = 0.05;
inline constexpr double kRowSuspicion = 0.15;
inline constexpr double kMergeSuspicion = 0.05;

}  // namespace akin::tuning
