akin_library(common PUBLIC akin_core akin_proto PRIVATE absl::cleanup absl::strings)
