add_subdirectory(kernels)
add_subdirectory(transport)

add_executable(variate-client-timer calls/client_timer.cc)
target_link_libraries(variate-client-timer PRIVATE variate::client absl::status_macros)

add_executable(store_benchmark store_benchmark.cc)
target_link_libraries(store_benchmark PRIVATE variate_streams absl::absl_check absl::str_format)

# What report.py runs, beside the server and the command line.
add_custom_target(benchmarks)
add_dependencies(benchmarks kernel_benchmark reduction_benchmark variate-client-timer
  variate-delay-relay variate-genetic variate-null-server)
if(TARGET vector_benchmark)
  add_dependencies(benchmarks vector_benchmark)
endif()
