// The fuzz target of the compiler.
#ifndef VARIATE_TESTS_KERNELS_PROGRAM_COMPILE_FUZZER_H_
#define VARIATE_TESTS_KERNELS_PROGRAM_COMPILE_FUZZER_H_

#include <cstddef>
#include <cstdint>

// The bytes are a program's source. Aborts if a refusal is unfit to send, or if an accepted program
// breaks a rule of the IR. Returns 0.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

#endif  // VARIATE_TESTS_KERNELS_PROGRAM_COMPILE_FUZZER_H_
