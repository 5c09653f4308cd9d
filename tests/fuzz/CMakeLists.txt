# docs/datasets.md says how to build and run it. Other compilers only check that it compiles.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(readers_fuzzer readers_fuzzer.cc)
  target_link_options(readers_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(readers_fuzzer OBJECT EXCLUDE_FROM_ALL readers_fuzzer.cc)
endif()
target_link_libraries(readers_fuzzer PRIVATE akin_datasets akin_readers)
