find_package(ICU REQUIRED COMPONENTS uc data)

akin_library(columns PUBLIC akin_core akin_proto absl::flat_hash_set
                     PRIVATE absl::strings absl::time ICU::uc ICU::data)
set_source_files_properties(scalars.cc cells.cc cell_buffer.cc PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
