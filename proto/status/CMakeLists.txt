# The error vocabulary of every layer. It needs neither Protobuf nor gRPC.
add_library(akin_status INTERFACE)
target_include_directories(akin_status INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(akin_status INTERFACE absl::status absl::statusor fmt::fmt)
