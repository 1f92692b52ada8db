# Fails if one of OBJECTS defines a function that the linker could share with other objects: code for
# a wide instruction set would then run on processors that lack it.
execute_process(COMMAND ${NM} --defined-only --extern-only --demangle ${OBJECTS}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]*" functions "${symbols}")
list(FILTER functions EXCLUDE REGEX "::N_[A-Z0-9]+::")
if(functions OR NOT symbols MATCHES "avx2::kKernels")
  message(FATAL_ERROR "Shared functions: ${functions}")
endif()
