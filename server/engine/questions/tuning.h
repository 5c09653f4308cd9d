#pragma once

// The default strategy's constants that were chosen by measurement. docs/questions.md says what they steer.
namespace akin::tuning {

inline constexpr double kNeighbors = 10;
inline constexpr double kEigenpairs = 80;
inline constexpr double kStartsWithoutK = 6;
inline constexpr double kStartExtra = 0;
inline constexpr double kStartMode = 0;
inline constexpr double kGraphView = 0;
inline constexpr double kNoise = 0.1;
inline constexpr double kBeta = 0.7;
inline constexpr double kGraphPrior = 1.5;
inline constexpr double kStartPrior = 1;
inline constexpr double kStartStrength = 0.7;
inline constexpr double kSharpness = 6;
inline constexpr double kBalance = 10;
inline constexpr double kKernelMask = 0;
inline constexpr double kPool = 800;
inline constexpr double kCandidates = 200;
inline constexpr double kVarianceKernel = 0;
inline constexpr double kNovelty = 1;
inline constexpr double kNoveltyFound = 0;
inline constexpr double kOwnPower = 1;
inline constexpr double kCostPower = 1;
inline constexpr double kDenials = 3;
inline constexpr double kDenialTail = 0.1;
inline constexpr double kSureEnough = 2;
inline constexpr double kMergeOdds = 3;
inline constexpr double kMergeOddsWithK = 1;
inline constexpr double kMergeChance = 0.15;
inline constexpr double kMergeDecay = 50;
inline constexpr double kMergeCheck = 0.1;
inline constexpr double kDoubt = 0.15;
inline constexpr double kFirstCheck = 30;
inline constexpr double kCheckEvery = 12;
inline constexpr double kCheckDoubt = 0.3;
inline constexpr double kA = 0;
inline constexpr double kB = 0;
inline constexpr double kC = 0;
inline constexpr double kD = 0;

}  // namespace akin::tuning
