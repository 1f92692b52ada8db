variate_test(client_test
  SOURCES arguments_test.cc credentials_test.cc faulty_server_test.cc formats_test.cc plot_test.cc
  LIBRARIES variate_commands variate_grpc variate_workspace)

# A project that links the sanitized library would need the same flags.
if(NOT VARIATE_SANITIZE)
  add_test(NAME Package.WorksOutsideTheCheckout
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
      -G ${CMAKE_GENERATOR} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
      -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_BUILD_RPATH=${VARIATE_DEPENDENCY_LIBDIR})
  set_tests_properties(Package.WorksOutsideTheCheckout PROPERTIES TIMEOUT 600 LABELS package_test)
endif()
