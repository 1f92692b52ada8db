find_package(CLI11 CONFIG REQUIRED)

add_compile_definitions(VARIATE_VERSION="${PROJECT_VERSION}")

add_library(variate_errors STATIC errors.cc)
target_link_libraries(variate_errors PUBLIC absl::status_macros absl::statusor absl::strings)

add_subdirectory(arrays)
add_subdirectory(auth)
add_subdirectory(rpc)
add_subdirectory(scheduler)
add_subdirectory(streams)
add_subdirectory(telemetry)

add_library(variate_server STATIC health_port.cc server.cc tls_credentials.cc)
target_link_libraries(variate_server
  PUBLIC variate_kernels variate_rpc
  PRIVATE gRPC::grpc++_reflection)

add_executable(variate-server main.cc)
target_link_libraries(variate-server PRIVATE variate_server CLI11::CLI11)
# Optimising CLI11 fully takes long. At -O0 the linker would give the whole server this file's slow
# copies of inline functions.
target_compile_options(variate-server PRIVATE -O1)
