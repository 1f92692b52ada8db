#include "tests/kernels/backends.h"
#include "tests/kernels/golden_cases.h"

namespace variate {
namespace {

DistributionSource Inverted(DistributionSource source) {
  source.feed.inversion = true;
  return source;
}

}  // namespace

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
       0x21DF3AF5976F72B4, 0xBEC29BABA4876171},
      {"large poisson int64", Source("poisson", {{"lam", 9e18}}, kInt64), {2, 8e18, 1e19},
       0xBFF66E1D8D5E1C26, 0xB1723EF4F895CE51},
      {"bernoulli int32", Source("bernoulli", {{"p", 0.3}}, kInt32), {2, 0, 2},
       0xF0E95BA63CD66755, 0x4CFA0062B2FDD97A},
      {"bernoulli int64", Source("bernoulli", {{"p", 0.999}}, kInt64), {2, 0, 2},
       0x2218A002025D3165, 0x88C31B1D107C30DA},
      {"binomial", Source("binomial", {{"n", 100.0}, {"p", 0.3}}, kInt32), {50, 0, 50},
       0x10570DDA208AAB86, 0xF286208BE4FF387D},
      {"large binomial", Source("binomial", {{"n", 9e15}, {"p", 0.6}}, kInt64), {9, 5e15, 6e15},
       0xA7CF4CF9E2854640, 0x01B3295F6377EB21},
      {"geometric", Source("geometric", {{"p", 0.1}}, kInt64), {50, 0, 50},
       0x1E6B68BD93793784, 0x8FC5FFA9FFB8F65E},
      {"wide geometric", Source("geometric", {{"p", 1e-12}}, kInt64), {9, 0, 1e13},
       0x18FD0F071DDA1241, 0x45AA382A6E9CD9BB},
      {"hypergeometric", Source("hypergeometric", {{"ngood", 300.0}, {"nbad", 700.0}, {"nsample", 100.0}}, kInt32), {50, 0, 50},
       0xA4A226D09B874A33, 0xCD08DB20B2E171E4},
      {"logseries", Source("logseries", {{"p", 0.999}}, kInt32), {50, 0, 50},
       0x5864B46A44A86BEA, 0x0EF88A8EE0BAB08D},
      {"negative_binomial", Source("negative_binomial", {{"n", 0.5}, {"p", 0.001}}, kInt64), {50, 0, 5000},
       0x9C1354320BA74F0F, 0xE368FABEAC5D0C86},
      {"zipf", Source("zipf", {{"a", 1.2}}, kInt32), {50, 0, 50},
       0xDEFFDB61858D2C04, 0x98B61149FB4B8281},
      {"inverse poisson int32", Inverted(Source("poisson", {{"lam", 10.7}}, kInt32)), {30, 0, 30},
       0xB89E614CACD790D6, 0x795062DAD58ADC57},
      {"inverse binomial int64", Inverted(Source("binomial", {{"n", 1e5}, {"p", 0.3}}, kInt64)), {9, 29e3, 31e3},
       0xA9A906A24EC096DE, 0xDDA658D703591473},
      {"inverse geometric int32", Inverted(Source("geometric", {{"p", 0.1}}, kInt32)), {50, 0, 50},
       0x199D3D04A2B6DD11, 0xE213E3DC8A1832FC},
      {"inverse geometric int64", Inverted(Source("geometric", {{"p", 1e-12}}, kInt64)), {9, 0, 1e13},
       0xB5F6E8FFE8502D79, 0x22B4F1A5D38A8830},
      {"inverse integers int32", Inverted(IntegersSource(-500, 1000, kInt32)), {15, -500, 1000},
       0x05532B469851C8C8, 0x3E22A195C9F8F064},
      {"inverse integers int64", Inverted(IntegersSource(-7, 30'000'000, kInt64)), {9, 0, 1e7},
       0xB6FAA8BEA2210108, 0xF661F685A9FFEC03},
      {"inverse integers uint32", Inverted(IntegersSource(1, 7, kUint32)), {6, 0.5, 6.5},
       0x693507899DF0A421, 0xA4EB238E30BA931B},
      {"inverse integers uint64", Inverted(IntegersSource(5, absl::int128(1e19), kUint64)), {9, 0, 1e19},
       0x169D475E9EFC956E, 0xA98C1013FF2EA1EB},
  };
  // clang-format on
}

}  // namespace variate
