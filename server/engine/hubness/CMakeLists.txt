akin_library(hubness PUBLIC akin_core PRIVATE akin_features akin_graph akin_kmeans akin_metrics absl::hash fmt::fmt)
set_target_properties(akin_hubness PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
