find_package(CLI11 CONFIG REQUIRED)

akin_add_subfolders()

akin_library(api
  PUBLIC akin_campaigns akin_dispatch akin_jobs akin_telemetry
  PRIVATE akin_access akin_health_proto akin_http gRPC::grpc++_reflection)

add_executable(akin-server main.cc)
target_link_libraries(akin-server PRIVATE akin_api akin_http CLI11::CLI11)
target_compile_definitions(akin-server PRIVATE AKIN_VERSION="${PROJECT_VERSION}")
target_compile_options(akin-server PRIVATE -O1)  # It only reads flags, and CLI11 is slow to optimize.
