find_package(TBB CONFIG REQUIRED)

akin_library(core PUBLIC Eigen3::Eigen absl::function_ref PRIVATE TBB::tbb)
