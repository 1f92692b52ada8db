# Built with nvcc's default flags, as users build the header library.
target_sources(variate_kernels PRIVATE
  common_samplers.cu cuda_backend.cc cuda_plan.cc device.cc kernels.cu launcher.cc
  column_reducer.cc cuda_blas.cc
  engine_launcher.cc per_sample_source.cc rebuild_xorwow.cu sampler_kernels.cc
  program/compiler.cc program/emit.cc program/kernel_cache.cc program/program_launcher.cc
  vectors/count_kernels.cu vectors/dirichlet_kernels.cu vectors/normal_kernels.cu
  vectors/order_kernels.cu vectors/pick_kernels.cu
  vectors/vector_launcher.cc)
add_subdirectory(sweep)
# Kernels in one file share their outlined code, which can crash the assembler.
file(GLOB_RECURSE device_sources *.cu)
set_source_files_properties(${device_sources} TARGET_DIRECTORY variate_kernels
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(variate_kernels PUBLIC VARIATE_HAS_CUDA)
target_link_libraries(variate_kernels
  PRIVATE CUDA::cudart_static absl::cleanup absl::flat_hash_map absl::synchronization)

set(kernels ${PROJECT_SOURCE_DIR}/kernels)
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS ${kernels}/include/*.h ${kernels}/cuda/*.cuh)
list(APPEND embedded
  ${kernels}/cuda/block_shape.h ${kernels}/cuda/program/program_work.h ${kernels}/cuda/work.h
  ${kernels}/job/bindings.h ${kernels}/job/packed_sampler.h ${kernels}/program/bounds.h
  ${kernels}/program/operations.h ${kernels}/cuda/engine_work.h
  ${kernels}/cuda/sweep/grid_work.h ${kernels}/reduce/sweep_work.h)
add_custom_command(OUTPUT embedded_headers.cc
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DHEADERS=${embedded}"
    -DOUTPUT=embedded_headers.cc -P ${CMAKE_CURRENT_SOURCE_DIR}/program/embed_headers.cmake
  DEPENDS ${embedded} program/embed_headers.cmake
  VERBATIM)

add_library(variate_disk_cache STATIC program/disk_cache.cc)
target_link_libraries(variate_disk_cache PRIVATE absl::crc32c absl::strings)

add_executable(variate-compiler program/compiler_main.cc embedded_headers.cc)
# The linter may come to this program before its second file has been generated.
set_target_properties(variate-compiler PROPERTIES UNITY_BUILD OFF)
target_link_libraries(variate-compiler PRIVATE variate_disk_cache absl::strings CUDA::nvrtc)
add_dependencies(variate_kernels variate-compiler)
