#include "server/results/codes.h"

#include <algorithm>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/subspace/subspace_model.h"

namespace akin {
namespace {

// Some consecutive rows of another table.
class TableRange final : public Table {
 public:
  TableRange(std::shared_ptr<const Table> all, RowRange range) : all_(std::move(all)), range_(range) {}

  RowIndex rows() const override { return range_.count; }
  std::span<const Column> columns() const override { return all_->columns(); }
  void ReadNumbers(int column, RowRange range, Eigen::Ref<Matrix> out) const override {
    all_->ReadNumbers(column, Shift(range), out);
  }
  SparseRows ReadSparse(int column, RowRange range) const override { return all_->ReadSparse(column, Shift(range)); }
  std::vector<std::string> ReadStrings(int column, RowRange range) const override {
    return all_->ReadStrings(column, Shift(range));
  }

 private:
  RowRange Shift(RowRange range) const { return {range_.first + range.first, range.count}; }

  std::shared_ptr<const Table> all_;
  RowRange range_;
};

// For a method that reports a projection, but places rows in the full space.
std::shared_ptr<const Model> ProjectionModel(const google::protobuf::RepeatedPtrField<v1::FeatureWeight>& weights) {
  const int size = weights[0].values_size();
  Pca projection{.mean = Eigen::RowVectorXd(weights.size()),
                 .axes = FloatMatrix(weights.size(), size),
                 .variances = Eigen::VectorXd::Zero(size),
                 .offset = Eigen::RowVectorXf::Zero(size)};
  for (int feature = 0; feature < weights.size(); ++feature) {
    projection.mean[feature] = weights[feature].mean();
    for (int axis = 0; axis < size; ++axis) {
      projection.axes(feature, axis) = static_cast<float>(weights[feature].values(axis));
      projection.offset[axis] += static_cast<float>(weights[feature].mean() * weights[feature].values(axis));
    }
  }
  return MakeSubspaceModel(std::move(projection), std::nullopt, Matrix::Zero(1, size));
}

}  // namespace

std::shared_ptr<const CodingModel> CoderOf(const std::shared_ptr<const Model>& model, const v1::Result& summary,
                                           const stored::ResultDetails& details) {
  if (auto coder = std::dynamic_pointer_cast<const CodingModel>(model)) return coder;
  if (summary.method() != "adr" || details.feature_weights().empty()) return nullptr;
  return std::dynamic_pointer_cast<const CodingModel>(ProjectionModel(details.feature_weights()));
}

RowIndex CodedRowsInMessage(const CodingModel& coder) {
  constexpr RowIndex kFloatsInMessage = RowIndex{1} << 18;
  return std::max<RowIndex>(1, kFloatsInMessage / (coder.code_size() + coder.membership_count() + 1));
}

absl::StatusOr<Codes> EncodeRows(const StoredResult::Predictor& predictor, std::shared_ptr<const Table> table,
                                 RowRange rows) {
  Run brief;
  ASSIGN_OR_RETURN(const std::shared_ptr<const Points> points,
                   predictor.features->Transform(std::make_shared<TableRange>(std::move(table), rows), brief));
  return predictor.coder->Explain(*points, brief);
}

v1::Codes CodesMessage(const Codes& codes) {
  const auto copy = [](const FloatMatrix& from, google::protobuf::RepeatedField<float>& to) {
    to.Add(from.data(), from.data() + from.size());
  };
  v1::Codes message;
  message.set_code_size(static_cast<int>(codes.values.cols()));
  message.set_membership_count(static_cast<int>(codes.memberships.cols()));
  copy(codes.values, *message.mutable_values());
  copy(codes.memberships, *message.mutable_memberships());
  copy(codes.errors, *message.mutable_reconstruction_errors());
  return message;
}

}  // namespace akin
