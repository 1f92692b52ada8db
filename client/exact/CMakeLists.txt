# The headers-only package of Boost has no CMake file.
find_path(BOOST_MATH_INCLUDE_DIR boost/math/special_functions/gamma.hpp REQUIRED)

add_library(variate_exact STATIC
  chi_square.cc continuous.cc discrete.cc partition.cc probability.cc sample_check.cc
  special_functions.cc)
target_link_libraries(variate_exact PUBLIC variate_headers PRIVATE absl::str_format absl::strings)
target_include_directories(variate_exact SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR})
# Optimising Boost's templates doubles their compile time, and long double gains little from it.
set_source_files_properties(continuous.cc discrete.cc special_functions.cc
  PROPERTIES COMPILE_OPTIONS -O0)
