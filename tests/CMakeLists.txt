find_package(GTest CONFIG REQUIRED)
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# A test program NAME_test of the calling folder's sources, linked to the libraries that follow the name.
function(akin_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE akin_status GTest::gmock_main ${ARGN})
  target_compile_options(${name}_test PRIVATE -Og)  # Quick to build; the code under test stays optimized.
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST)
endfunction()

akin_add_subfolders()
