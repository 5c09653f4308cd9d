# Only so that it is linted and can be compiled: `run` builds it with Clang's sanitizers.
add_library(readers_fuzzer OBJECT EXCLUDE_FROM_ALL readers_fuzzer.cc)
target_link_libraries(readers_fuzzer PRIVATE akin_datasets akin_readers)
