find_package(CLI11 CONFIG REQUIRED)

akin_add_subfolders()

akin_library(api
  PUBLIC akin_campaigns akin_jobs spdlog::spdlog
  PRIVATE akin_health_proto gRPC::grpc++_reflection)

add_executable(akin-server main.cc)
target_link_libraries(akin-server PRIVATE akin_api CLI11::CLI11)
target_compile_definitions(akin-server PRIVATE AKIN_VERSION="${PROJECT_VERSION}")
