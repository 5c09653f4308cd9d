akin_library(dispatch PUBLIC akin_jobs PRIVATE absl::random_random akin_kmeans akin_text spdlog::spdlog)
target_compile_definitions(akin_dispatch PRIVATE AKIN_VERSION="${PROJECT_VERSION}")
