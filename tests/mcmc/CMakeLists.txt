find_package(nlohmann_json CONFIG REQUIRED)

# It runs the programs beside it, on the backend that VARIATE_TEST_BACKEND names (default: cpu).
variate_test(mcmc_test
  SOURCES convergence_test.cc density_test.cc large_model_test.cc posterior_test.cc
          ../end_to_end/server.cc
  LIBRARIES variate_client variate_mcmc variate_workspace nlohmann_json::nlohmann_json)
add_dependencies(mcmc_test variate variate-server)
