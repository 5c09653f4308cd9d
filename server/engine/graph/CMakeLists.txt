akin_library(graph PUBLIC akin_core)
