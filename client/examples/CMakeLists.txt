add_executable(variate-ranks ranks.cc)
target_link_libraries(variate-ranks PRIVATE variate::client absl::status_macros)
