find_package(CLI11 CONFIG REQUIRED)

akin_library(cli PUBLIC akin_client absl::strings PRIVATE akin_text CLI11::CLI11)
target_compile_definitions(akin_cli PRIVATE AKIN_VERSION="${PROJECT_VERSION}")
target_compile_options(akin_cli PRIVATE -O1)  # It only waits for the server.

add_executable(akin main.cc)
target_link_libraries(akin PRIVATE akin_cli)
