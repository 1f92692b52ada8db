variate_test(client_test
  SOURCES arguments_test.cc credentials_test.cc faulty_server_test.cc formats_test.cc npy_test.cc
    plot_test.cc polling_test.cc table_test.cc
  LIBRARIES variate_commands variate_grpc variate_workspace)

# A project that links the sanitized library would need the same flags.
if(NOT VARIATE_SANITIZE)
  set(options -G ${CMAKE_GENERATOR} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_BUILD_RPATH=${VARIATE_DEPENDENCY_LIBDIR})
  if(VARIATE_CUDA)
    list(APPEND options -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}
      -DCMAKE_CUDA_HOST_COMPILER=${CMAKE_CXX_COMPILER})
  endif()
  foreach(part client headers)
    add_test(NAME Package.WorksOutsideTheCheckout/${part}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/${part}.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
        ${options})
    set_tests_properties(Package.WorksOutsideTheCheckout/${part}
      PROPERTIES TIMEOUT 600 LABELS package_test)
  endforeach()
endif()

add_test(NAME Programs.LoadNoLibraryFromTheWorkingDirectory
  COMMAND sh -c [[mkdir -p decoy && cd decoy && : > libc.so.6 && "$0" --help && "$1" --help]]
    $<TARGET_FILE:variate> $<TARGET_FILE:variate-server>)
