find_package(TBB CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_library(DNNL_LIBRARY dnnl REQUIRED)  # Its CMake config would ask for OpenCL's headers.
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET GLOBAL libhwy)

akin_library(core
  PUBLIC Eigen3::Eigen absl::function_ref
  PRIVATE TBB::tbb PkgConfig::hwy ${DNNL_LIBRARY} ${OpenMP_CXX_LIBRARIES})

# Highway compiles these once for each instruction set, by including them again.
set_source_files_properties(distance.cc product.cc quantized.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
