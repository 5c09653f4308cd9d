find_package(ICU REQUIRED COMPONENTS uc data)

akin_library(features PUBLIC akin_core absl::flat_hash_map absl::flat_hash_set PRIVATE absl::strings fmt::fmt ICU::uc ICU::data)
