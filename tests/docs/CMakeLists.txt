# scripts/check-docs writes the source, from the manual's C++ blocks.
set(source ${PROJECT_BINARY_DIR}/generated/manual_examples.cc)
set_source_files_properties(${source} PROPERTIES GENERATED ON)
add_executable(manual_examples EXCLUDE_FROM_ALL ${source})
set_target_properties(manual_examples PROPERTIES UNITY_BUILD OFF)
target_compile_options(manual_examples PRIVATE -O0)
target_link_libraries(manual_examples PRIVATE akin::client)
