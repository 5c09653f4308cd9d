#pragma once

#include <google/protobuf/message.h>

#include "server/api/access/caller.h"

namespace akin {

// Makes the request's id its caller's own, so that nobody gets another's outcome or takes over their upload by using
// the same id. The ids of a campaign's log belong to an annotator's name already, and so outlive a change of token.
void ScopeRequestId(const Caller& caller, google::protobuf::Message& request);

}  // namespace akin
