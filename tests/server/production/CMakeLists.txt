find_package(OpenSSL REQUIRED)
find_package(simdjson CONFIG REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

akin_test(production akin_api_descriptors akin_client akin_health_proto akin_http akin_test_support OpenSSL::Crypto
          PkgConfig::httplib simdjson::simdjson)
add_dependencies(production_test akin)
