#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <vector>

#include "server/engine/questions/question_loop.h"
#include "server/engine/questions/sample.h"

namespace akin {

// One way of seeing rows as vectors.
struct View {
  enum class Source : std::uint8_t {
    kLinear,      // The coordinates times `transform`.
    kRanks,       // The rank of each coordinate in its column; `transform` has each sorted column as a row.
    kNearby,      // Known for the sample only. Other rows take the mean of their nearest.
    kNearbyUnit,  // The same, scaled to unit length.
  };

  Source source = Source::kLinear;
  FloatMatrix transform;
  FloatMatrix values;  // For each row of the sample.
};

// A similarity of two rows that is 1 for equal ones.
struct Kernel {
  enum class Shape : std::uint8_t { kDot, kGaussian, kExponential };

  int view = 0;
  Shape shape = Shape::kDot;
  float rate = 1;   // Multiplies the squared distance.
  float noise = 1;  // How far a row may stray from its prediction, beside the usual.
  float prior = 1;  // Its relative weight before any answer.
  // Whether it always has a say in which rows an answer would teach about.
  bool guides = false;
};

// All that the loop learns from the data without answers. Immutable.
struct Geometry {
  Sample sample;
  // For each row of the sample, the place of the first that is equal to it.
  std::vector<int> first_twins;
  std::vector<View> views;
  std::vector<Kernel> kernels;
  // The clustering of the sample that the loop starts from, and a typical row of each of its clusters.
  Labels start_labels;
  std::vector<RowIndex> starts;
  // The relative weight of predicting from that clustering rather than from nothing.
  float start_prior = 3;

  static absl::StatusOr<std::shared_ptr<const Geometry>> Learn(std::shared_ptr<const Points> points,
                                                               const QuestionLoopOptions& options, Run& run);
};

// Any rows of the data, tied to the sample so that every view can be taken of them.
class LocatedRows {
 public:
  LocatedRows(const Geometry& geometry, std::span<const RowIndex> rows);

  RowIndex size() const { return std::ssize(places_); }
  // The values in one view of the rows at these indexes.
  FloatMatrix Values(int view, std::span<const int> indexes) const;
  int StartLabel(int index) const;

 private:
  const Geometry& geometry_;
  // A place in the sample, or the complement of a row of the next two.
  std::vector<int> places_;
  FloatMatrix outside_coordinates_;
  RowMatrix<std::int32_t> outside_nearest_;
};

// The kernel between each of `rows` (down) and each of `others` (across), given in its view.
FloatMatrix Similarities(const Kernel& kernel, const ConstRef<float>& rows, const ConstRef<float>& others);

}  // namespace akin
