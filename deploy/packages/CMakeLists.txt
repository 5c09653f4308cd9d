# What `cmake --install` installs, and the Debian packages that CPack makes of it: one for each component.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Builds all that is installed, and no test.
add_custom_target(akin_installed)
add_dependencies(akin_installed akin akin_client)

# `akin` looks for `akin-server` beside itself.
install(TARGETS akin COMPONENT programs)
if(TARGET akin-server)
  add_dependencies(akin_installed akin-server)
  install(TARGETS akin-server COMPONENT programs)
endif()
if(TARGET akin-worker)
  add_dependencies(akin_installed akin-worker)
  install(TARGETS akin-worker COMPONENT worker)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC COMPONENT programs)

# The headers include each other by their paths in this tree, so they get a root of their own.
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/akin)
set(config ${CMAKE_INSTALL_LIBDIR}/cmake/akin)
foreach(library client proto status)
  set_target_properties(akin_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS akin_${library} EXPORT akin COMPONENT library INCLUDES DESTINATION ${headers})
endforeach()
file(GLOB client_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/client/*.h)
install(FILES ${client_headers} DESTINATION ${headers}/client COMPONENT library)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/status DESTINATION ${headers}/proto COMPONENT library
        FILES_MATCHING PATTERN *.h)
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/generated/akin ${PROJECT_SOURCE_DIR}/proto/akin
        DESTINATION ${headers} COMPONENT library FILES_MATCHING PATTERN *.h PATTERN *.proto)
install(EXPORT akin NAMESPACE akin:: FILE akin-targets.cmake DESTINATION ${config} COMPONENT library)
write_basic_package_version_file(akin-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES akin-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/akin-config-version.cmake
        DESTINATION ${config} COMPONENT library)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The Akin developers" CACHE STRING "The packages' Maintainer: NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "clustering service that asks people the few questions that matter")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME akin)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The akin command, akin-server and the manual.")

set(CPACK_DEBIAN_WORKER_PACKAGE_NAME akin-worker)
set(CPACK_DEBIAN_WORKER_DESCRIPTION "akin-worker, which runs a server's jobs on other machines, alone or under MPI.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libakin-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ client as a static library, with its CMake package and .proto files.")
# gRPC's CMake package insists on finding its plugins.
string(JOIN ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
       libabsl-dev libeigen3-dev libfmt-dev libgrpc++-dev libprotobuf-dev protobuf-compiler-grpc)
include(CPack)
