add_subdirectory(kernels)
add_subdirectory(transport)

add_executable(store_benchmark store_benchmark.cc)
target_link_libraries(store_benchmark PRIVATE variate_streams absl::absl_check absl::str_format)
