add_library(variate_relay STATIC relay.cc)
target_link_libraries(variate_relay PRIVATE absl::check absl::time Threads::Threads)

add_library(variate_workspace STATIC postgres.cc workspace.cc)
target_link_libraries(variate_workspace PRIVATE absl::check absl::strings)

find_package(nlohmann_json CONFIG REQUIRED)

# It runs the programs beside it, on the backend that VARIATE_TEST_BACKEND names (default: cpu).
variate_test(end_to_end_test
  SOURCES access_test.cc check_command_test.cc
    client_test.cc engines_test.cc examples_test.cc fork_test.cc program_commands_test.cc
    programs_test.cc replicas_test.cc restart_test.cc routes_test.cc sample_command_test.cc
    server.cc serving_test.cc stock_client_test.cc stream_commands_test.cc vectors_test.cc
  LIBRARIES variate_client variate_grpc variate_relay variate_workspace nlohmann_json::nlohmann_json)
add_dependencies(end_to_end_test variate variate-genetic variate-ranks variate-server)
if(VARIATE_CUDA)
  add_dependencies(end_to_end_test variate-poisson-paths)
endif()
