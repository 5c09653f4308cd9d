#pragma once

#include <absl/status/statusor.h>
#include <google/protobuf/message.h>

#include <optional>
#include <string>

#include "akin/v1/token.pb.h"
#include "server/api/access/catalog.h"
#include "server/api/access/rules.h"

namespace akin {

// Confines one call of an annotator to their campaigns, their own answers, and the columns that annotators see.
class AnnotatorView {
 public:
  // Both have to outlive the view.
  AnnotatorView(const v1::Token& token, const Catalog& catalog) : token_(token), catalog_(catalog) {}

  // Returns PERMISSION_DENIED, or else narrows the request: an empty `annotator` becomes the token's, and no columns
  // become those that are shown.
  absl::Status Admit(Rule::Subject subject, google::protobuf::Message& request);
  // Takes what is not theirs to see out of a response to the last request.
  absl::Status Screen(google::protobuf::Message& response);

 private:
  bool IsGranted(const std::string& campaign) const;
  // Whether the token reaches the resource. Notes the dataset that it is about.
  absl::StatusOr<bool> Reaches(Rule::Subject subject, const std::string& name);
  absl::Status SpeakAsSelf(google::protobuf::Message& request) const;
  absl::Status AdmitChange(const v1::ChangeConstraintRequest& request) const;
  absl::Status AdmitRows(v1::ListRowsRequest& request);
  absl::Status AdmitExport(const v1::ExportResultRequest& request);
  absl::Status ScreenResult(v1::Result& result);
  absl::Status ScreenClusters(google::protobuf::RepeatedPtrField<v1::Cluster>& clusters);
  absl::Status ScreenAssignments(v1::Assignments& assignments);
  absl::Status ScreenRows(v1::ListRowsResponse& response);
  absl::StatusOr<const v1::Dataset*> Dataset();

  const v1::Token& token_;
  const Catalog& catalog_;
  std::string dataset_name_;
  std::optional<v1::Dataset> dataset_;
};

}  // namespace akin
