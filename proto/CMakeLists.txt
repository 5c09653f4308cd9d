add_subdirectory(status)
add_subdirectory(text)

find_package(Protobuf CONFIG QUIET GLOBAL)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED GLOBAL)
endif()
find_package(gRPC CONFIG REQUIRED GLOBAL)

# A static library of the messages and stubs of the .proto files named after `root`, relative to it.
function(akin_proto_library target root)
  set(generated ${PROJECT_BINARY_DIR}/proto/generated)
  file(MAKE_DIRECTORY ${generated})
  list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE protos)
  foreach(proto IN LISTS ARGN)
    string(REGEX REPLACE "\\.proto$" "" stem ${generated}/${proto})
    list(APPEND sources ${stem}.pb.cc ${stem}.pb.h)
    file(STRINGS ${root}/${proto} services REGEX "^service ")
    if(services)
      list(APPEND sources ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    endif()
  endforeach()
  add_custom_command(
    OUTPUT ${sources}
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto -I ${root} --cpp_out=${generated} --grpc_out=${generated}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${protos}
    DEPENDS ${protos})
  add_custom_target(${target}_sources DEPENDS ${sources})
  add_dependencies(akin_generated_sources ${target}_sources)
  add_library(${target} STATIC ${sources})
  add_dependencies(${target} ${target}_sources)
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
  target_link_libraries(${target} PUBLIC akin_status gRPC::grpc++ protobuf::libprotobuf)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)  # The files define the same static names.
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1> -w)  # Generated code is slow to optimize.
endfunction()

add_custom_target(akin_generated_sources)

file(GLOB api_protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} akin/v1/*.proto)
akin_proto_library(akin_proto ${CMAKE_CURRENT_SOURCE_DIR} ${api_protos})

if(AKIN_BUILD_SERVER)
  # gRPC answers health checks by itself, but reflection can describe them only if their descriptor is linked.
  find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
  akin_proto_library(akin_health_proto ${GRPC_PROTO_DIR} grpc/health/v1/health.proto)
endif()
