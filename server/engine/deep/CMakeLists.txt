akin_library(deep PUBLIC akin_core akin_features PRIVATE akin_graph akin_kmeans fmt::fmt PkgConfig::hwy)

# Highway compiles this once for each instruction set, by including it again.
set_source_files_properties(elementwise.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
