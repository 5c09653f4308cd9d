#pragma once

#include "akin/v1/result.pb.h"

namespace akin::cli {

void PrintHubness(const v1::HubnessReport& report);

}  // namespace akin::cli
