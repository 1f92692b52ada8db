#include "tests/kernels/backends.h"
#include "tests/kernels/golden_cases.h"

namespace variate {

std::vector<GoldenCase> DiscreteGoldenCases() {
  using enum Dtype;
  // clang-format off
  return {
      {"bits uint32", Source("bits", {}, kUint32), {64, 0, 4e9},
       0x1832D5233DE11A66, 0x484F9FE5078BD498},
      {"bits uint64", Source("bits", {}, kUint64), {64, 0, 2e19},
       0xCFA79154AC70560F, 0x268C4485E1F73E12},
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
}

}  // namespace variate
