pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

akin_library(telemetry
  PUBLIC spdlog::spdlog
  PRIVATE PkgConfig::prometheus absl::strings absl::time akin_text gRPC::gpr protobuf::libprotobuf)
target_compile_definitions(akin_telemetry PRIVATE AKIN_VERSION="${PROJECT_VERSION}")
