find_package(nlohmann_json CONFIG REQUIRED)
find_package(prometheus-cpp 1.3 CONFIG REQUIRED)

add_library(variate_telemetry STATIC log.cc metrics.cc)
target_link_libraries(variate_telemetry
  PUBLIC variate_scheduler variate_streams
  PRIVATE absl::log_initialize absl::log_sink_registry absl::time nlohmann_json::nlohmann_json
          prometheus-cpp::pull)
