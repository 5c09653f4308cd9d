# Real processes for tests. Whatever links this has akin-server built first.
akin_library(test_support PUBLIC GTest::gmock)
target_compile_definitions(akin_test_support PRIVATE AKIN_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
add_dependencies(akin_test_support akin-server)
