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
