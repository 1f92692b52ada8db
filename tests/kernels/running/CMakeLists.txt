variate_test(running_test SOURCES draws_test.cc inversion_test.cc jobs_test.cc operations_test.cc
  LIBRARIES kernels_testing)

if(VARIATE_CUDA)
  target_sources(running_test PRIVATE compiler_test.cc)
  target_link_libraries(running_test PRIVATE variate_disk_cache CUDA::cudart_static)
endif()
