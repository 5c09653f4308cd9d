#include "server/api/access/request_ids.h"

#include <absl/strings/escaping.h>

#include "akin/v1/dataset.pb.h"
#include "server/api/access/secrets.h"
#include "server/common/names.h"

namespace akin {

void ScopeRequestId(const Caller& caller, google::protobuf::Message& request) {
  if (caller.token().name().empty()) return;
  auto* upload = google::protobuf::DynamicCastToGenerated<v1::UploadDatasetRequest>(&request);
  if (upload != nullptr && upload->has_header()) return ScopeRequestId(caller, *upload->mutable_header());

  const google::protobuf::FieldDescriptor* field = request.GetDescriptor()->FindFieldByName("request_id");
  if (field == nullptr || request.GetDescriptor()->FindFieldByName("annotator") != nullptr) return;
  std::string id = request.GetReflection()->GetString(request, field);
  if (id.empty() || id.size() > kMaxNameBytes) return;  // The logic refuses a long one.
  const std::string scope = caller.token().name() + ":";
  if (scope.size() + id.size() > kMaxNameBytes) id = absl::BytesToHexString(HashOfSecret(id));
  request.GetReflection()->SetString(&request, field, scope + id);
}

}  // namespace akin
