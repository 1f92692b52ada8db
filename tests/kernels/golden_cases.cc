#include "tests/kernels/golden_cases.h"

#include <variant>

#include "tests/kernels/backends.h"

namespace variate {

const std::vector<GoldenCase>& GoldenCases() {
  using enum Dtype;
  // clang-format off
  static const std::vector<GoldenCase> kCases = {
      {"bits uint32", Source("bits", {}, kUint32), {64, 0, 4e9},
       0x1832D5233DE11A66, 0x484F9FE5078BD498},
      {"bits uint64", Source("bits", {}, kUint64), {64, 0, 2e19},
       0xCFA79154AC70560F, 0x268C4485E1F73E12},
      {"uniform float32", Source("uniform", {{"low", -2.5}, {"high", 7.1}}, kFloat32), {5000, -2, 7},
       0x13374B39BDA360B4, 0x2B4261DA57CA3BA0},
      {"uniform float64", Source("uniform", {{"low", -2.5}, {"high", 7.1}}, kFloat64), {5000, -2, 7},
       0x112405F848152DC2, 0x109C70FE11590F25},
      {"integers narrow int32", IntegersSource(-500, 1000, kInt32), {15, -500, 1000},
       0x05532B469851C8C8, 0x3E22A195C9F8F064},
      {"integers wide int32", IntegersSource(-2'000'000'000, 1'000'000'000, kInt32), {9, -1e9, 1e9},
       0x5E99D7065694440B, 0x645172099B353F6D},
      {"integers narrow int64", IntegersSource(-7, 3'000'000, kInt64), {9, 0, 1e6},
       0x319C679421E393E0, 0x902DE5398ED7A566},
      {"integers wide int64", IntegersSource(absl::int128(-6e18), absl::int128(6e18), kInt64), {9, -1e19, 1e19},
       0x05563B80807A810E, 0x074454BDED5BC77B},
      {"integers narrow uint32", IntegersSource(1, 7, kUint32), {6, 0.5, 6.5},
       0x693507899DF0A421, 0xA4EB238E30BA931B},
      {"integers wide uint32", IntegersSource(0, 3'000'000'000, kUint32), {9, 0, 1e10},
       0xCF688022926FD351, 0xE0D1DD4D749EEA51},
      {"integers narrow uint64", IntegersSource(absl::int128(1e19), 10'000'000'000'000'100'000u, kUint64), {2, 1e19, 2e19},
       0xC1AF7320E60B33A7, 0x1560DDDB186E46CC},
      {"integers wide uint64", IntegersSource(5, absl::int128(1e19), kUint64), {9, 0, 1e19},
       0x051CB1A17B500C95, 0xD38E49D2485D26F4},
      {"normal float32", Source("normal", {{"loc", 0.25}, {"scale", 1.7}}, kFloat32), {256, -6, 6},
       0xFC557865288D431A, 0x451216B0612088A7},
      {"normal float64", Source("normal", {{"loc", 0.25}, {"scale", 1.7}}, kFloat64), {256, -6, 6},
       0x8D5372A392CDA23F, 0x646A9982D9ABEA1D},
      {"lognormal float32", Source("lognormal", {{"mean", 3.0}, {"sigma", 0.8}}, kFloat32), {100, 0, 100},
       0xAFE6D24742662CA6, 0x01C6D7FA74038A41},
      {"lognormal float64", Source("lognormal", {{"mean", 3.0}, {"sigma", 0.8}}, kFloat64), {100, 0, 100},
       0x513A64EDC714BD2D, 0xD0EB38C4B95DDF20},
      {"exponential float32", Source("exponential", {{"scale", 0.3}}, kFloat32), {1533, 0, 3},
       0xa0568a43c9bf2943, 0x276a6d8cdc03e6ce},
      {"exponential float64", Source("exponential", {{"scale", 0.3}}, kFloat64), {1533, 0, 3},
       0xe2ed5c2c4ef82028, 0x49834aa704507e77},
      {"gamma float32", Source("gamma", {{"shape", 2.5}, {"scale", 1.1}}, kFloat32), {1534, 0, 20},
       0x4E48BC3D69640A5C, 0x1357F9D901AF56C6},
      {"gamma float64", Source("gamma", {{"shape", 2.5}, {"scale", 1.1}}, kFloat64), {1534, 0, 20},
       0xD559D18B055902DB, 0x3CE290E140676368},
      {"huge gamma float32", Source("gamma", {{"shape", 1e6}, {"scale", 1.0}}, kFloat32), {10, 9.9e5, 1.01e6},
       0xB5E9A6F95F9B099C, 0x58DD4BAE74C9DF5A},
      {"huge gamma float64", Source("gamma", {{"shape", 1e6}, {"scale", 1.0}}, kFloat64), {10, 9.9e5, 1.01e6},
       0xF1EBBE4324224A02, 0x44E2D53FC31A4C26},
      {"small gamma float32", Source("gamma", {{"shape", 0.05}, {"scale", 3.0}}, kFloat32), {100, 0, 1},
       0x139DAD533DFB381E, 0x401084EAD392340F},
      {"small gamma float64", Source("gamma", {{"shape", 0.05}, {"scale", 3.0}}, kFloat64), {100, 0, 1},
       0x5dcf1f6f01e31cc2, 0xaf827728fbc3d507},
      {"poisson int32", Source("poisson", {{"lam", 10.7}}, kInt32), {30, 0, 30},
       0xDC7E58C8AA698194, 0xE7B36BC1CBB57566},
      {"poisson int64", Source("poisson", {{"lam", 131072.0}}, kInt64), {100000, 0, 2e5},
       0xD69011EC8B486ADE, 0x5A41BECAE99B1524},
      {"large poisson int32", Source("poisson", {{"lam", 131073.5}}, kInt32), {9, 1.3e5, 1.4e5},
       0xad0932a53faf70f0, 0x1d04141aced1e1d6},
      {"large poisson int64", Source("poisson", {{"lam", 9e18}}, kInt64), {2, 8e18, 1e19},
       0xFB4C2C4B13E7C8F7, 0x3D70EBA8342B45AD},
  };
  // clang-format on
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
