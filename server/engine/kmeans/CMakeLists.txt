akin_library(kmeans PUBLIC akin_core PRIVATE akin_metrics absl::flat_hash_set absl::hash fmt::fmt PkgConfig::hwy)

# Highway compiles this once for each instruction set, by including it again.
set_source_files_properties(move_screen.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
