# Somebody else's project, which scripts/check-packages builds outside the checkout. It gets the client from the git
# repository AKIN_URL if that is set, and otherwise from an installation.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(AKIN_URL)
  include(FetchContent)
  FetchContent_Declare(akin GIT_REPOSITORY ${AKIN_URL} GIT_TAG ${AKIN_COMMIT})
  FetchContent_MakeAvailable(akin)
else()
  find_package(akin 0.1 REQUIRED)
endif()

foreach(unwanted akin-server akin_storage akin_cli akin_test_support)
  if(TARGET ${unwanted})
    message(FATAL_ERROR "The client brought ${unwanted} with it.")
  endif()
endforeach()

add_executable(quickstart quickstart.cc)
target_link_libraries(quickstart PRIVATE akin::client)
