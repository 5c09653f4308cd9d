akin_proto_library(akin_stored_proto ${PROJECT_SOURCE_DIR} server/results/stored.proto)
target_link_libraries(akin_stored_proto PUBLIC akin_proto)
add_dependencies(akin_stored_proto_sources akin_proto_sources)

akin_library(results
  PUBLIC akin_common akin_datasets akin_features akin_storage akin_stored_proto
  PRIVATE akin_constraints akin_graph akin_kmeans akin_metrics akin_questions akin_text absl::flat_hash_set)
target_link_libraries(akin_results PRIVATE akin_deep akin_hubness akin_subspace)
