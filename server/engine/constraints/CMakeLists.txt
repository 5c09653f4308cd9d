akin_library(constraints PUBLIC akin_core PRIVATE akin_kmeans absl::btree fmt::fmt)
