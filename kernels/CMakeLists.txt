# The header library.
add_library(variate_headers INTERFACE)
target_include_directories(variate_headers
  INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(variate_headers INTERFACE cxx_std_20)

# The backend interface and the host's side of a job.
add_library(variate_job INTERFACE)
target_link_libraries(variate_job INTERFACE variate_headers absl::statusor absl::int128)
