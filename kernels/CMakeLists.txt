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
  vectors/covariance.cc vectors/item_families.cc vectors/row_families.cc job/per_sample.cc
  job/argument_reader.cc job/histogram.cc job/program_recipe.cc job/recipe.cc job/reduction.cc
  job/registry.cc job/summary_tree.cc
  job/feed.cc job/sobol_directions.cc job/xorwow_jumps.cc job/xorwow_pool.cc
  job/sinks.cc reduce/matrix_product.cc reduce/range_reduction.cc reduce/rank_search.cc
  reduce/segment_reduction.cc reduce/segments.cc reduce/sweep_plan.cc reduce/transform.cc)
set(sobol_file ${CMAKE_CURRENT_SOURCE_DIR}/tables/sobol_directions.bin)
set_source_files_properties(job/sobol_directions.cc
  PROPERTIES COMPILE_DEFINITIONS VARIATE_SOBOL_FILE="${sobol_file}" OBJECT_DEPENDS ${sobol_file})
target_link_libraries(variate_job
  PUBLIC variate_program absl::int128 absl::status_macros absl::statusor absl::strings)

add_subdirectory(mcmc)

# The backends.
add_library(variate_kernels STATIC
  vectors/host_items.cc vectors/host_rows.cc
  cpu/cpu_blas.cc cpu/cpu_sweeps.cc cpu/cpu_transform.cc
  open_backend.cc cpu/cpu_backend.cc cpu/cpu_plan.cc cpu/engines.cc cpu/program/interpreter.cc
  cpu/program/layout.cc cpu/supported_kernels.cc)
target_link_libraries(variate_kernels PUBLIC variate_job PRIVATE hwy::hwy ${CMAKE_DL_LIBS})
# The library itself is loaded at the first matrix product.
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h REQUIRED)
target_include_directories(variate_kernels SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})

# Compiles the CPU kernels for one instruction set, with the given flags.
function(variate_cpu_kernels set)
  set(name variate_cpu_${set})
  add_library(${name} OBJECT
    cpu/engine_kernels.cc cpu/kernels.cc cpu/program/compute_steps.cc cpu/program/draw_steps.cc)
  target_link_libraries(${name} PRIVATE variate_headers hwy::hwy)
  target_compile_definitions(${name} PRIVATE VARIATE_CPU_SET=${set} HWY_COMPILE_ONLY_STATIC)
  # The speed of these depends on what is inlined, and they are long already.
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  # With the sanitizers, this much inlined code takes many minutes to compile.
  target_compile_options(${name}
    PRIVATE -O2 -fno-sanitize=all -fno-math-errno -fno-strict-aliasing ${ARGN})
  target_sources(variate_kernels PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

variate_cpu_kernels(baseline)
# A build for the sanitizers is there for the code around the kernels, and one set serves that.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64" AND NOT VARIATE_SANITIZE)
  variate_cpu_kernels(avx2 -march=haswell -maes -mtune=generic)
  variate_cpu_kernels(avx512 -march=skylake-avx512)
  set_source_files_properties(cpu/supported_kernels.cc
    PROPERTIES COMPILE_DEFINITIONS VARIATE_HAS_AVX)
endif()

if(VARIATE_CUDA)
  add_subdirectory(cuda)
endif()
