#pragma once

#include <vector>

#include "server/jobs/method.h"

namespace akin {

// `values` has a row for each feature. The shares are in proportion to `importance`.
std::vector<v1::FeatureWeight> DescribeFeatureWeights(const MethodInput& input, const Matrix& values,
                                                      const Eigen::VectorXd& importance);

}  // namespace akin
