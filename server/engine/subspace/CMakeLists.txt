akin_library(subspace PUBLIC akin_core PRIVATE akin_features akin_kmeans fmt::fmt)
