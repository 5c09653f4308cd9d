# Defines akin::client.
include(CMakeFindDependencyMacro)

find_dependency(absl CONFIG)
find_dependency(Eigen3 3.4 CONFIG)
find_dependency(fmt CONFIG)
find_dependency(Threads)
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_dependency(Protobuf MODULE)
endif()
find_dependency(gRPC CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/akin-targets.cmake)
