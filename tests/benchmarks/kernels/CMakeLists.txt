find_package(benchmark CONFIG REQUIRED)

add_executable(kernel_benchmark EXCLUDE_FROM_ALL backend_benchmark.cc)
target_link_libraries(kernel_benchmark PRIVATE variate_kernels benchmark::benchmark)

add_executable(reduction_benchmark EXCLUDE_FROM_ALL reduction_benchmark.cc)
target_link_libraries(reduction_benchmark
  PRIVATE variate_kernels variate_scheduler benchmark::benchmark)

if(VARIATE_CUDA)
  add_executable(vector_benchmark EXCLUDE_FROM_ALL vector_benchmark.cc)
  target_link_libraries(vector_benchmark PRIVATE kernels_testing benchmark::benchmark)

  target_sources(kernel_benchmark PRIVATE cuda_peers.cu)
  target_link_libraries(kernel_benchmark PRIVATE CUDA::curand)
  set_target_properties(kernel_benchmark PROPERTIES CUDA_ARCHITECTURES "75-virtual;90")
endif()

set(MKL_LINK static)
set(MKL_THREADING sequential)
set(MKL_INTERFACE lp64)
find_package(MKL CONFIG QUIET)
if(MKL_FOUND)
  target_sources(kernel_benchmark PRIVATE mkl_peers.cc)
  target_compile_definitions(kernel_benchmark PRIVATE VARIATE_HAS_MKL)
  target_link_libraries(kernel_benchmark PRIVATE MKL::MKL)
endif()
