# The language: from a program's text to its checked form.
add_library(variate_program STATIC
  builder.cc builtins.cc checker.cc compile.cc counted_loops.cc diagnostic.cc expression_checker.cc
  lexer.cc literals.cc lowering.cc parser.cc scopes.cc simplify.cc step_budget.cc storage.cc
  token_reader.cc typed_tree.cc vocabulary.cc)
target_link_libraries(variate_program
  PUBLIC variate_headers absl::statusor absl::strings
  PRIVATE absl::int128)
