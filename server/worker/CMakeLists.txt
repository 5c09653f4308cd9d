find_package(CLI11 CONFIG REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

akin_library(worker PUBLIC akin_client akin_jobs spdlog::spdlog PRIVATE absl::cleanup akin_metrics)
target_compile_definitions(akin_worker PUBLIC AKIN_VERSION="${PROJECT_VERSION}")

# A target of its own, so that nothing else sees MPI.
add_library(akin_world STATIC mpi/world.cc)
target_link_libraries(akin_world PUBLIC akin_status)
if(MPI_CXX_FOUND)
  target_link_libraries(akin_world PRIVATE MPI::MPI_CXX)
  target_compile_definitions(akin_world PRIVATE AKIN_HAS_MPI)
else()
  message(STATUS "MPI was not found: akin-worker will not run under mpirun")
endif()

add_executable(akin-worker main.cc)
target_link_libraries(akin-worker PRIVATE akin_telemetry akin_worker akin_world CLI11::CLI11)
target_compile_options(akin-worker PRIVATE -O1)  # It only reads flags, and CLI11 is slow to optimize.
