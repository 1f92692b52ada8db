set(VARIATE_TEST_PYTHON "" CACHE FILEPATH "A Python with the package and tests/python/environment.yml")
if(NOT VARIATE_TEST_PYTHON)
  return()
endif()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(module IN LISTS modules)
  string(REGEX REPLACE "^test_(.*)\\.py$" "Python.\\1" name ${module})
  add_test(NAME ${name} COMMAND ${VARIATE_TEST_PYTHON} -m pytest ${module}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS python_test
    ENVIRONMENT "VARIATE_TEST_BINARIES=$<TARGET_FILE_DIR:variate-server>;CXX=${CMAKE_CXX_COMPILER}")
endforeach()
