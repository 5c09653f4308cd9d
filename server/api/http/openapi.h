#pragma once

#include <string>

namespace akin::http {

// The OpenAPI 3.0 description of every route, in JSON, made from the route table and the API's descriptors.
std::string DescribeRoutes();

}  // namespace akin::http
