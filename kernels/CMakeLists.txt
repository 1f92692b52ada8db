find_package(hwy 1.4 CONFIG REQUIRED GLOBAL)

add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)

# The header library.
add_library(variate_headers INTERFACE)
target_include_directories(variate_headers
  INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(variate_headers INTERFACE cxx_std_20)

add_subdirectory(program)

# The backend interface and the host's side of a job.
add_library(variate_job STATIC
  job/argument_reader.cc job/histogram.cc job/recipe.cc job/reduction.cc job/registry.cc
  job/summary_tree.cc)
target_link_libraries(variate_job PUBLIC variate_headers absl::statusor absl::int128 absl::strings)

# The backends.
add_library(variate_kernels STATIC open_backend.cc cpu/cpu_backend.cc cpu/supported_kernels.cc)
target_link_libraries(variate_kernels PUBLIC variate_job PRIVATE hwy::hwy)

# Compiles the CPU kernels with the given flags, as the table `symbol`.
function(variate_cpu_kernels name symbol)
  add_library(${name} OBJECT cpu/kernels.cc)
  target_link_libraries(${name} PRIVATE variate_headers hwy::hwy)
  target_compile_definitions(${name} PRIVATE VARIATE_CPU_KERNELS=${symbol} HWY_COMPILE_ONLY_STATIC)
  target_compile_options(${name} PRIVATE -O2 -fno-math-errno ${ARGN})
  target_sources(variate_kernels PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

variate_cpu_kernels(variate_cpu_baseline kBaselineKernels)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  variate_cpu_kernels(variate_cpu_avx2 kAvx2Kernels -march=haswell -maes -mtune=generic)
  variate_cpu_kernels(variate_cpu_avx512 kAvx512Kernels -march=skylake-avx512)
endif()

if(VARIATE_CUDA)
  # Built with nvcc's default flags, as users build the header library.
  target_sources(variate_kernels PRIVATE
    cuda/cuda_backend.cc cuda/cuda_plan.cc cuda/device.cc cuda/kernels.cu cuda/launcher.cc)
  target_compile_definitions(variate_kernels PUBLIC VARIATE_HAS_CUDA)
  target_link_libraries(variate_kernels
    PRIVATE CUDA::cudart_static absl::flat_hash_map absl::synchronization)
endif()
