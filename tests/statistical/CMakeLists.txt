set(cases continuous_cases.cc discrete_cases.cc engine_cases.cc vector_cases.cc)
variate_test(statistical_test SOURCES ${cases} continuous_edge_test.cc edge_case_test.cc
  fit_cases.cc fit_test.cc LIBRARIES kernels_testing variate_exact)
set_source_files_properties(${cases} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

target_sources(statistical_test PRIVATE discrete_edge_case_test.cc sample_check_test.cc
  vector_laws_test.cc)
