akin_library(subspace PUBLIC akin_core PRIVATE akin_features akin_kmeans fmt::fmt)
set_target_properties(akin_subspace PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
