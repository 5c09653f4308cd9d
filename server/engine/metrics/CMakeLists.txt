akin_library(metrics PUBLIC akin_core akin_features PRIVATE absl::time fmt::fmt)
