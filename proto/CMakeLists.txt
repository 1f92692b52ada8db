file(GLOB protos CONFIGURE_DEPENDS variate/v1/*.proto)

# The messages, for code that needs no gRPC.
add_library(variate_proto STATIC)
protobuf_generate(TARGET variate_proto PROTOS ${protos} IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(variate_proto SYSTEM
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(variate_proto PUBLIC protobuf::libprotobuf)

# The services.
list(FILTER protos INCLUDE REGEX "/(arrays|mcmc|programs|reductions|samples|server|streams)\\.proto$")
add_library(variate_grpc STATIC)
protobuf_generate(TARGET variate_grpc PROTOS ${protos} IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR}
  LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
target_link_libraries(variate_grpc PUBLIC variate_proto gRPC::grpc++)

# Each generated file uses the same names.
set_target_properties(variate_proto variate_grpc PROPERTIES UNITY_BUILD OFF)
# Generated code is not ours to warn about.
target_compile_options(variate_proto PRIVATE -w)
target_compile_options(variate_grpc PRIVATE -w)
