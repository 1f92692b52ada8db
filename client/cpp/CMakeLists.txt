find_package(ZLIB REQUIRED)

add_library(variate_client STATIC
  arguments.cc backoff.cc bit_generator.cc client.cc client_arrays.cc client_mcmc.cc
  client_reductions.cc client_streams.cc credentials.cc download.cc draw_lanes.cc draw_message.cc
  field.cc file_writer.cc layouts.cc options.cc polling.cc program.cc range.cc reduce_call.cc
  replicas.cc session.cc source.cc split_reduction.cc transport.cc uploads.cc whole_number.cc
  wire.cc)
add_library(variate::client ALIAS variate_client)
target_include_directories(variate_client
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(variate_client
  PUBLIC variate_headers variate_proto absl::cord absl::statusor absl::time Threads::Threads
  PRIVATE gRPC::grpc++ absl::random_random absl::status_macros utf8_range::utf8_validity ZLIB::ZLIB)
