# The language: from a program's text to its checked form.
add_library(variate_program STATIC vocabulary.cc)
target_link_libraries(variate_program PUBLIC variate_headers absl::statusor absl::strings)
