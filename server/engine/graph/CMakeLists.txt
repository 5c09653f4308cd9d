akin_library(graph PUBLIC akin_core akin_features PRIVATE akin_kmeans absl::flat_hash_map fmt::fmt)
