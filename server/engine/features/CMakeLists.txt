find_package(ICU REQUIRED COMPONENTS uc data)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET GLOBAL libhwy)

akin_library(features
  PUBLIC akin_core absl::flat_hash_map 
  PRIVATE fmt::fmt ICU::uc ICU::data PkgConfig::hwy)

# Highway compiles this once for each instruction set, by including it again.
set_source_files_properties(sparse_product.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
