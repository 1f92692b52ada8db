# It runs the programs beside it, on the backend that VARIATE_TEST_BACKEND names (default: cpu), and
# compares their bits with those of a server on the CPU.
find_package(nlohmann_json CONFIG REQUIRED)
variate_test(reductions_test
  SOURCES command_test.cc range_test.cc reducing.cc segments_test.cc ../end_to_end/server.cc
  LIBRARIES variate_client variate_grpc variate_workspace nlohmann_json::nlohmann_json)
add_dependencies(reductions_test variate variate-server)

variate_test(sweeps_test SOURCES sweeps_test.cc LIBRARIES variate_kernels)
if(VARIATE_CUDA)
  target_sources(sweeps_test PRIVATE gpu_sweeps_test.cc)
  target_link_libraries(sweeps_test PRIVATE kernels_testing CUDA::cudart_static)
endif()
