find_package(ICU REQUIRED COMPONENTS uc data)
find_package(simdjson CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

akin_library(readers PUBLIC akin_columns
                     PRIVATE absl::flat_hash_map absl::strings ICU::uc ICU::data simdjson::simdjson TBB::tbb ZLIB::ZLIB)
