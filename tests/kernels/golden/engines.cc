#include "tests/kernels/backends.h"
#include "tests/kernels/engines/feeding.h"
#include "tests/kernels/golden_cases.h"

namespace variate {

std::vector<GoldenCase> EngineGoldenCases() {
  using enum Dtype;
  using enum Engine;
  const auto golden = [](const char* name, Engine engine, const DistributionSource& source,
                         uint64_t values_digest, uint64_t reduction_digest) {
    Address address = engine == kSobol ? Address() : kGoldenAddress;
    address.engine = engine;
    return GoldenCase{name,          On(engine, source), {100, -3, 7},
                      values_digest, reduction_digest,   address};
  };
  const Arguments bounds = {{"low", -2.5}, {"high", 7.1}};
  const Arguments normal = {{"loc", 0.25}, {"scale", 1.7}};
  const Arguments lognormal = {{"mean", 0.5}, {"sigma", 0.8}};
  // clang-format off
  return {
      golden("xorwow uniform float32", kXorwow, Source("uniform", bounds, kFloat32),
             0x850A0639726CB400, 0xE0B2E48434D8C4FB),
      golden("xorwow normal float32", kXorwow, Source("normal", normal, kFloat32),
             0xAFF7D771464F73FF, 0x37CB854908A44B4F),
      golden("xorwow lognormal float64", kXorwow, Source("lognormal", lognormal, kFloat64),
             0x25F9408B666B86B5, 0xF5358FD255111D19),
      golden("sobol uniform float64", kSobol, Source("uniform", bounds, kFloat64),
             0x1B558DD82810AB08, 0xAAED6920A3EB9600),
      golden("scrambled normal float64", kScrambledSobol, Source("normal", normal, kFloat64),
             0x8550744868F4AAF1, 0xACCBDC07CA4F8EE6),
      golden("scrambled lognormal float32", kScrambledSobol, Source("lognormal", lognormal, kFloat32),
             0xBC3CD211944E01E0, 0xF6AFA07C54C0C65F),
      golden("inverted normal float32", kPhilox, Source("normal", normal, kFloat32),
             0x05285254AE6D52EE, 0x093F2DCE424CBE4D),
  };
  // clang-format on
}

}  // namespace variate
