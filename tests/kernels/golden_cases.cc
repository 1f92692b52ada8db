#include "tests/kernels/golden_cases.h"

#include <variant>

namespace variate {
namespace {

std::vector<GoldenCase> Joined(std::vector<GoldenCase> first, const std::vector<GoldenCase>& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

}  // namespace

const std::vector<GoldenCase>& ScalarGoldenCases() {
  static const auto kCases = Joined(ContinuousGoldenCases(), DiscreteGoldenCases());
  return kCases;
}

const std::vector<GoldenCase>& GoldenCases() {
  static const auto kCases =
      Joined(Joined(ScalarGoldenCases(), VectorGoldenCases()), EngineGoldenCases());
  return kCases;
}

uint64_t Digest(std::span<const std::byte> bytes) {
  uint64_t digest = 0xCBF29CE484222325;
  for (const std::byte byte : bytes) digest = (digest ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
  return digest;
}

uint64_t Digest(const ReductionResult& result) {
  std::vector<std::byte> bytes;
  const auto append = [&](const auto& value) {
    const auto added = std::as_bytes(std::span(&value, 1));
    bytes.insert(bytes.end(), added.begin(), added.end());
  };
  for (const auto& statistic : result.statistics) std::visit(append, statistic);
  if (const auto& histogram = result.histogram) {
    for (const double edge : histogram->edges) append(edge);
    for (const uint64_t count : histogram->counts) append(count);
    append(histogram->below);
    append(histogram->above);
    append(histogram->nan);
  }
  return Digest(bytes);
}

}  // namespace variate
