variate_test(language_test
  SOURCES compile_fuzzer.cc compiling.cc errors_test.cc examples_test.cc limits_test.cc
    lowering_test.cc meaning_test.cc model.cc mutation_test.cc random_expressions.cc
    random_model.cc random_programs_test.cc reference.cc verifier.cc
  LIBRARIES kernels_testing variate_program utf8_range::utf8_validity)
set_source_files_properties(reference.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# libFuzzer comes with Clang.
if(VARIATE_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(compile_fuzzer compile_fuzzer.cc verifier.cc)
  target_link_libraries(compile_fuzzer PRIVATE variate_program utf8_range::utf8_validity)
  target_link_options(compile_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
