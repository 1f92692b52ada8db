find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# variate_test(NAME SOURCES ... LIBRARIES ...) builds one GoogleTest program and
# registers each of its tests.
function(variate_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 600 LABELS ${name})
endfunction()

add_subdirectory(kernels)
add_subdirectory(statistical)
add_subdirectory(mcmc)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(end_to_end)
add_subdirectory(reductions)
add_subdirectory(python)
add_subdirectory(benchmarks)

variate_precompile(test_pch HEADERS <gmock/gmock.h> LIBRARIES GTest::gmock)
variate_reuse_headers(test_pch arrays_test kernels_test language_test running_test scheduler_test
  statistical_test streams_test sweeps_test)
variate_precompile(api_test_pch HEADERS ${api_headers} <gmock/gmock.h> <nlohmann/json.hpp>
  LIBRARIES variate_proto gRPC::grpc++ GTest::gmock)
variate_reuse_headers(api_test_pch client_test end_to_end_test mcmc_test reductions_test rpc_test)
foreach(name test_pch api_test_pch)
  target_compile_options(${name} PRIVATE -O1)
endforeach()
