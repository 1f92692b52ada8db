add_executable(variate-null-server null_server.cc)
target_link_libraries(variate-null-server PRIVATE variate_grpc variate_headers absl::absl_check)

add_executable(variate-delay-relay delay_relay.cc)
target_link_libraries(variate-delay-relay PRIVATE variate_relay absl::strings)
