find_path(BOOST_TOKENIZER_INCLUDE_DIR boost/tokenizer.hpp REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_library(variate_commands STATIC
  array_commands.cc bench_command.cc check_command.cc draw_arguments.cc exact_probability.cc
  failure.cc fill_command.cc load.cc mcmc_command.cc mcmc_report.cc model_data.cc names.cc npy.cc output_file.cc
  plot.cc program_command.cc progress.cc reduce_command.cc reduce_report.cc report.cc
  sample_command.cc server_commands.cc stream_commands.cc stream_json.cc table.cc terminal.cc
  text_rows.cc uploads.cc value_formats.cc)
target_link_libraries(variate_commands
  PUBLIC variate_client variate_exact nlohmann_json::nlohmann_json
  PRIVATE absl::status_macros indicators::indicators utf8_range::utf8_validity)
target_include_directories(variate_commands SYSTEM PRIVATE ${BOOST_TOKENIZER_INCLUDE_DIR})

add_executable(variate main.cc)
target_link_libraries(variate PRIVATE variate_commands CLI11::CLI11 absl::log_initialize)
target_compile_definitions(variate PRIVATE VARIATE_VERSION="${PROJECT_VERSION}")
# As for the server's `main.cc`.
target_compile_options(variate PRIVATE -O1)
