cmake_minimum_required(VERSION 3.25)
project(akin VERSION 0.1.0 LANGUAGES C CXX)

option(AKIN_BUILD_SERVER "Build akin-server; without it, only the client is built" ${PROJECT_IS_TOP_LEVEL})
option(AKIN_BUILD_TESTS "Build the tests and benchmarks" ${AKIN_BUILD_SERVER})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Most of a file's build and lint time goes on Eigen and gRPC, so each target reads them once.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(absl CONFIG REQUIRED)
find_package(Eigen3 3.4 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# A static library akin_NAME of the calling folder's sources.
function(akin_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "(/main|_test)\\.cc$")
  add_library(akin_${name} STATIC ${sources})
  target_link_libraries(akin_${name} PUBLIC akin_status ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# Adds every folder below the calling one that has a CMakeLists.txt.
function(akin_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno)

add_subdirectory(proto)
add_subdirectory(client)
if(AKIN_BUILD_SERVER)
  add_subdirectory(storage)
  add_subdirectory(server)
endif()
if(AKIN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(deploy/packages)
endif()
