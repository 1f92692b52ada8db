find_package(nlohmann_json CONFIG REQUIRED)

variate_test(rpc_test
  SOURCES access_test.cc array_test.cc engines_test.cc program_test.cc random_requests_test.cc request_fuzzer.cc
          sample_test.cc server_fixture.cc server_test.cc test_client.cc
  LIBRARIES variate_server nlohmann_json::nlohmann_json utf8_range::utf8_validity)

# libFuzzer comes with Clang.
if(VARIATE_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(request_fuzzer request_fuzzer.cc)
  target_link_libraries(request_fuzzer PRIVATE variate_server utf8_range::utf8_validity)
  target_link_options(request_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
