# ListMethods serves the comments of methods.proto, which only a descriptor set keeps.
set(descriptors ${CMAKE_CURRENT_BINARY_DIR}/methods.desc)
add_custom_command(
  OUTPUT ${descriptors}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --include_source_info -o ${descriptors} akin/v1/methods.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/akin/v1/methods.proto)
akin_embed(akin_method_descriptors kMethodDescriptors ${descriptors})

file(GLOB methods CONFIGURE_DEPENDS methods/*.cc)
akin_library(jobs
  PUBLIC akin_results
  PRIVATE akin_constraints akin_ensemble akin_kmeans akin_method_descriptors akin_metrics akin_questions spdlog::spdlog)
target_link_libraries(akin_jobs PRIVATE akin_deep akin_hubness akin_subspace)
target_sources(akin_jobs PRIVATE ${methods})
