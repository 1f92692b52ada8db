// Shorthands for tests that run programs.
#ifndef VARIATE_TESTS_KERNELS_RUNNING_PROGRAMS_H_
#define VARIATE_TESTS_KERNELS_RUNNING_PROGRAMS_H_

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/program/compile.h"
#include "tests/kernels/backends.h"

namespace variate {

inline ProgramSource Compiled(std::string_view text, Arguments arguments = {}) {
  const auto program = program::Compile(text);
  if (!program.ok()) throw std::runtime_error(program.status().ToString());
  return {*program, std::move(arguments)};
}

template <typename T>
std::vector<T> ValuesOf(const Outcome& outcome) {
  if (!outcome.fault.ok()) throw std::runtime_error(outcome.fault.ToString());
  std::vector<T> values(outcome.bytes.size() / sizeof(T));
  std::memcpy(values.data(), outcome.bytes.data(), outcome.bytes.size());
  return values;
}

template <typename T>
Array ArrayOf(Backend& backend, const std::vector<T>& values) {
  return MakeArray(backend, kDtypeOf<T>, {values.size()}, std::as_bytes(std::span(values)));
}

// Programs have one launch shape on the GPU.
class ProgramTest : public EachBackendTest {};

}  // namespace variate

#endif  // VARIATE_TESTS_KERNELS_RUNNING_PROGRAMS_H_
