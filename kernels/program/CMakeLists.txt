# The language: from a program's text to its checked form.
add_library(variate_program STATIC
  algebra.cc array_initializers.cc builder.cc builtins.cc checker.cc compile.cc counted_loops.cc
  data_work.cc diagnostic.cc expression_checker.cc forward_gradient.cc lexer.cc link.cc literals.cc
  long_loops.cc loop_sums.cc lowering.cc model.cc model_syntax.cc nature.cc parser.cc partials.cc
  regions.cc reverse_gradient.cc rewriter.cc scopes.cc simplify.cc step_budget.cc storage.cc tape.cc
  token_reader.cc typed_tree.cc vocabulary.cc)
target_link_libraries(variate_program
  PUBLIC variate_headers absl::statusor absl::strings
  PRIVATE absl::int128)
