variate_test(math_functions_test
  SOURCES accuracy_test.cc special_values_test.cc
  LIBRARIES variate_headers)
