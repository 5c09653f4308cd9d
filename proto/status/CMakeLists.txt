# The error vocabulary of every layer. It needs neither Protobuf nor gRPC.
add_library(akin_status INTERFACE)
target_include_directories(akin_status INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(akin_status INTERFACE cxx_std_20)
target_link_libraries(akin_status INTERFACE absl::status absl::statusor fmt::fmt)
