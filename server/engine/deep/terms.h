#pragma once

#include "server/engine/core/matrix.h"

// The terms of the loss. Each returns its mean over the rows, and adds `weight` times its gradient to `gradient`, which
// has the shape of its first argument.
namespace akin {

// The squared error of each value.
double ReconstructionLoss(const ConstRef<float>& outputs, const ConstRef<float>& inputs, float weight,
                          MutableRef<float> gradient);

// log(1 + s), s being the squared distance of a code in the upper half from its neighbor's in the lower.
double AttractionLoss(const ConstRef<float>& codes, float weight, MutableRef<float> gradient);

// log((1 + s) / (0.1 + s)) for the pairs within each run of up to 256 codes. Few of a random batch are neighbors.
double RepulsionLoss(const ConstRef<float>& codes, float weight, MutableRef<float> gradient);

// The sum of the lengths of `groups` runs of a code's units, over its largest value for a code of this length.
double GroupSparsityLoss(const ConstRef<float>& codes, int groups, float length, float weight,
                         MutableRef<float> gradient);

// The cross-entropy of FuzzyMemberships against `targets`, whose rows sum to 1.
double ClusteringLoss(const ConstRef<float>& codes, const FloatMatrix& centers, const ConstRef<float>& targets,
                      float weight, MutableRef<float> gradient);

// In proportion to 1 / (1 + the squared distance to each center). Rows sum to 1.
FloatMatrix FuzzyMemberships(const ConstRef<float>& codes, const FloatMatrix& centers);

// In proportion to each membership's square over its cluster's `sizes`, the memberships' sums over all rows.
FloatMatrix SharpenedTargets(const FloatMatrix& memberships, const Eigen::RowVectorXf& sizes);

}  // namespace akin
