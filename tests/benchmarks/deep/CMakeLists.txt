add_executable(epoch_benchmark EXCLUDE_FROM_ALL epoch_benchmark.cc)
target_link_libraries(epoch_benchmark PRIVATE akin_deep akin_graph fmt::fmt)
