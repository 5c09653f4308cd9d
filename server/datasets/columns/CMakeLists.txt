find_package(ICU REQUIRED COMPONENTS uc data)

akin_library(columns PUBLIC akin_core akin_proto absl::flat_hash_set
                     PRIVATE absl::strings absl::time ICU::uc ICU::data)
target_compile_options(akin_columns PRIVATE -ftree-vectorize -fopenmp-simd)
