variate_test(statistical_test SOURCES edge_case_test.cc fit_test.cc oracles.cc
  LIBRARIES kernels_testing)
target_include_directories(statistical_test SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR})
