akin_test(worker akin_client akin_datasets akin_stored_proto akin_test_support)
add_dependencies(worker_test akin-worker)

# Without MPI, the tests of ranks are skipped.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
target_compile_definitions(worker_test PRIVATE AKIN_VERSION="${PROJECT_VERSION}"
                                               AKIN_MPIRUN="$<$<BOOL:${MPI_CXX_FOUND}>:${MPIEXEC_EXECUTABLE}>")
