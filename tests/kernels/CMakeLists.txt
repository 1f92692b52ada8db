add_library(kernels_testing STATIC backends.cc golden_cases.cc
  golden/continuous.cc golden/discrete.cc golden/engines.cc golden/vectors.cc)
target_link_libraries(kernels_testing PUBLIC variate_kernels GTest::gmock PRIVATE hwy::hwy)
target_compile_options(kernels_testing PRIVATE -O1)
set_source_files_properties(golden/continuous.cc golden/discrete.cc golden/engines.cc
  golden/vectors.cc PROPERTIES COMPILE_OPTIONS -O0)

variate_test(kernels_test
  SOURCES distributions/continuous_test.cc distributions/discrete_test.cc engines/philox_test.cc
    distributions/counts_test.cc distributions/inversion_test.cc
    distributions/near_normal_poisson_test.cc distributions/rejection_test.cc
    distributions/strips_test.cc
    engines/sobol_test.cc engines/xorwow_test.cc
    golden_test.cc job/reduction_test.cc job/refusal_test.cc math/math_test.cc
    vectors/per_sample_test.cc vectors/vector_test.cc
  LIBRARIES kernels_testing)

# A program of its own, so that its flags reach no other test through inline functions.
variate_test(definition_test SOURCES definition_test.cc LIBRARIES kernels_testing)
target_compile_options(definition_test PRIVATE -O2 -march=native -ffp-contract=fast)

add_subdirectory(math)
add_subdirectory(program)
add_subdirectory(running)

if(VARIATE_CUDA)
  target_sources(kernels_test PRIVATE cuda/cuda_test.cc cuda/user_kernels.cu engines/curand_test.cc)
  target_link_libraries(kernels_test PRIVATE CUDA::curand)
endif()

if(TARGET variate_cpu_avx2)
  add_test(NAME CpuKernels.ShareNoCodeBetweenInstructionSets
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
      "-DOBJECTS=$<TARGET_OBJECTS:variate_cpu_avx2>;$<TARGET_OBJECTS:variate_cpu_avx512>"
      -P ${CMAKE_CURRENT_SOURCE_DIR}/no_shared_code.cmake)
endif()
