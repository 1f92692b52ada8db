#include "tests/kernels/program/compile_fuzzer.h"

#include <utf8_validity.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "kernels/program/compile.h"
#include "tests/kernels/program/verifier.h"

namespace variate::program {
namespace {

constexpr size_t kMaxRefusalBytes = 1200;

bool IsFitToSend(const absl::Status& refusal) {
  const std::string_view message = refusal.message();
  return absl::IsInvalidArgument(refusal) && message.starts_with("line ") &&
         message.ends_with('^') && message.size() <= kMaxRefusalBytes &&
         utf8_range::IsStructurallyValid(message) && std::ranges::count(message, '\n') == 2 &&
         std::ranges::count_if(message, absl::ascii_iscntrl) == 2;
}

std::string FaultOf(std::string_view source) {
  const absl::StatusOr<std::shared_ptr<const Program>> program = Compile(source);
  if (program.ok()) return BrokenRule(**program);
  return IsFitToSend(program.status()) ? "" : program.status().ToString();
}

}  // namespace
}  // namespace variate::program

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view source(reinterpret_cast<const char*>(data), size);
  const std::string fault = variate::program::FaultOf(source);
  if (fault.empty()) return 0;
  std::cerr << fault << "\nin \"" << absl::CEscape(source) << "\"\n";
  std::abort();
}
