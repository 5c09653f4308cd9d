find_package(CLI11 CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(OpenSSL REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

# The OpenAPI description quotes the API's comments, which only a descriptor set keeps.
file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/akin/v1/*.proto)
set(descriptors ${CMAKE_CURRENT_BINARY_DIR}/api.desc)
add_custom_command(
  OUTPUT ${descriptors}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --include_imports --include_source_info -o ${descriptors}
          ${protos}
  DEPENDS ${protos})
akin_embed(akin_api_descriptors kApiDescriptors ${descriptors})

akin_library(http
  PRIVATE absl::strings akin_api_descriptors akin_client akin_common akin_page akin_text CLI11::CLI11 ICU::uc
          OpenSSL::SSL PkgConfig::httplib spdlog::spdlog)
target_compile_definitions(akin_http PRIVATE AKIN_VERSION="${PROJECT_VERSION}")
target_compile_options(akin_http PRIVATE -O1)  # Its time is spent in libraries.
