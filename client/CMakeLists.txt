akin_library(client PUBLIC akin_proto Eigen3::Eigen absl::time Threads::Threads PRIVATE absl::cleanup absl::random_random absl::strings)
file(GLOB internal_sources CONFIGURE_DEPENDS internal/*.cc)
target_sources(akin_client PRIVATE ${internal_sources})
add_library(akin::client ALIAS akin_client)

if(PROJECT_IS_TOP_LEVEL)
  akin_add_subfolders()
endif()
