akin_library(ensemble PUBLIC akin_graph PRIVATE akin_kmeans akin_metrics fmt::fmt)
