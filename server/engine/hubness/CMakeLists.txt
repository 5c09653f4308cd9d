akin_library(hubness PUBLIC akin_core PRIVATE akin_features akin_graph akin_kmeans akin_metrics absl::hash fmt::fmt)
