#include "tests/kernels/program/compiling.h"

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "kernels/program/compile.h"
#include "tests/kernels/program/verifier.h"

namespace variate::program {

std::shared_ptr<const Program> MustCompile(std::string_view source) {
  const absl::StatusOr<std::shared_ptr<const Program>> program = Compile(source);
  const std::string fault = program.ok() ? BrokenRule(**program) : program.status().ToString();
  if (!fault.empty()) throw std::runtime_error(absl::StrCat(fault, "\nin\n", source));
  return *program;
}

std::string RefusalOf(std::string_view source) {
  const absl::Status status = Compile(source).status();
  return status.ok() ? "accepted" : std::string(status.message());
}

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

}  // namespace variate::program
