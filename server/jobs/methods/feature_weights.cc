#include "server/jobs/methods/feature_weights.h"

#include <string>
#include <utility>

namespace akin {

std::vector<v1::FeatureWeight> DescribeFeatureWeights(const MethodInput& input, const Matrix& values,
                                                      const Eigen::VectorXd& importance) {
  std::vector<std::string> names = input.data.features->Names();
  const double total = importance.sum();
  std::vector<v1::FeatureWeight> weights(values.rows());
  for (Eigen::Index feature = 0; feature < values.rows(); ++feature) {
    weights[feature].set_feature(std::move(names[feature]));
    weights[feature].set_share(total > 0 ? importance[feature] / total : 0);
    for (const double value : values.row(feature)) weights[feature].add_values(value);
  }
  return weights;
}

}  // namespace akin
