#pragma once

#include <Eigen/Core>

namespace akin {

using ColumnValues = Eigen::Ref<const Eigen::ArrayXd>;

// The c with the least sum of weight x |value - c|^order, or with an infinite order the mid-range. There is at least
// one value, and every weight is positive. `guess` saves time if it is close.
double MinkowskiCenter(const ColumnValues& values, const ColumnValues& weights, double order, double guess);

}  // namespace akin
