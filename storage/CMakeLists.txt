find_package(SQLite3 REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

akin_library(storage PUBLIC absl::function_ref PRIVATE SQLite::SQLite3 PkgConfig::xxhash absl::random_random)
