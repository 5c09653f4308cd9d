add_subdirectory(status)

find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# A static library of the messages and stubs of the .proto files named after `root`, relative to it.
function(akin_proto_library target root)
  list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE protos)
  foreach(proto IN LISTS ARGN)
    string(REGEX REPLACE "\\.proto$" "" stem ${generated}/${proto})
    list(APPEND sources ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
  endforeach()
  add_custom_command(
    OUTPUT ${sources}
    COMMAND protobuf::protoc -I ${root} --cpp_out=${generated} --grpc_out=${generated}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${protos}
    DEPENDS ${protos})
  add_custom_target(${target}_sources DEPENDS ${sources})
  add_library(${target} STATIC ${sources})
  add_dependencies(${target} ${target}_sources)
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
  target_link_libraries(${target} PUBLIC akin_status gRPC::grpc++ protobuf::libprotobuf)
  target_compile_options(${target} PRIVATE -O1 -w)  # Generated code is slow to optimize.
endfunction()

file(GLOB api_protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} akin/v1/*.proto)
akin_proto_library(akin_proto ${CMAKE_CURRENT_SOURCE_DIR} ${api_protos})

if(AKIN_BUILD_SERVER)
  # gRPC answers health checks by itself, but reflection can describe them only if their descriptor is linked.
  find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
  akin_proto_library(akin_health_proto ${GRPC_PROTO_DIR} grpc/health/v1/health.proto)
  add_dependencies(akin_proto_sources akin_health_proto_sources)
endif()
