add_executable(akin_quickstart quickstart.cc)
target_link_libraries(akin_quickstart PRIVATE akin::client)
