akin_add_subfolders()

akin_library(datasets PUBLIC akin_columns akin_common akin_storage
                      PRIVATE akin_features akin_readers absl::cleanup absl::flat_hash_map absl::strings)
