akin_library(questions
  PUBLIC akin_core akin_features absl::flat_hash_map absl::inlined_vector
  PRIVATE akin_ensemble akin_graph akin_kmeans absl::flat_hash_set fmt::fmt PkgConfig::hwy)
# Highway compiles it once for each instruction set, by including it again.
set_source_files_properties(decay.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
file(GLOB strategies CONFIGURE_DEPENDS strategies/*.cc)
target_sources(akin_questions PRIVATE ${strategies})
target_link_libraries(akin_questions PRIVATE akin_constraints akin_metrics)  # For published strategies and batches.
