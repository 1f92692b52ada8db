// The rows of MKL on Philox, on one thread. Where it has several methods, each is a row.
#include <mkl_vsl.h>

#include "tests/benchmarks/kernels/timing.h"

namespace variate {

void AddMklPeers() {
  constexpr int kN = kCpuCount;
  alignas(64) static float floats[kN];
  alignas(64) static double doubles[kN];
  alignas(64) static int ints[kN];
  VSLStreamStatePtr s = nullptr;
  vslNewStream(&s, VSL_BRNG_PHILOX4X32X10, 1);
  const auto add = [](const std::string& work, auto generate, const std::string& method = "") {
    AddRow("cpu/" + work + "/MKL" + method, kN, [=] { return generate() == VSL_STATUS_OK; });
  };

  add("uniform float32",
      [=] { return vsRngUniform(VSL_RNG_METHOD_UNIFORM_STD, s, kN, floats, 0, 1); });
  add("uniform float64",
      [=] { return vdRngUniform(VSL_RNG_METHOD_UNIFORM_STD, s, kN, doubles, 0, 1); });
  add("integers high=1000 int32",
      [=] { return viRngUniform(VSL_RNG_METHOD_UNIFORM_STD, s, kN, ints, 0, 1000); });
  for (const auto& [name, method] : {std::pair(" ICDF", VSL_RNG_METHOD_GAUSSIAN_ICDF),
                                     {" Box-Muller", VSL_RNG_METHOD_GAUSSIAN_BOXMULLER2}}) {
    add("normal float32", [=] { return vsRngGaussian(method, s, kN, floats, 0, 1); }, name);
    add("normal float64", [=] { return vdRngGaussian(method, s, kN, doubles, 0, 1); }, name);
  }
  add("lognormal float32",
      [=] { return vsRngLognormal(VSL_RNG_METHOD_LOGNORMAL_ICDF, s, kN, floats, 0, 1, 0, 1); });
  add("lognormal float64",
      [=] { return vdRngLognormal(VSL_RNG_METHOD_LOGNORMAL_ICDF, s, kN, doubles, 0, 1, 0, 1); });
  add("exponential float32",
      [=] { return vsRngExponential(VSL_RNG_METHOD_EXPONENTIAL_ICDF, s, kN, floats, 0, 1); });
  add("exponential float64",
      [=] { return vdRngExponential(VSL_RNG_METHOD_EXPONENTIAL_ICDF, s, kN, doubles, 0, 1); });
  for (const auto& [work, lam] : {std::pair("poisson lam=10.7 int32", 10.7),
                                  {"poisson lam=5000 int32", 5000},
                                  {"poisson lam=1e6 int32", 1e6}}) {
    add(work, [=] { return viRngPoisson(VSL_RNG_METHOD_POISSON_PTPE, s, kN, ints, lam); });
  }
  for (const auto& [work, shape] :
       {std::pair("gamma shape=2.5 float32", 2.5f), {"gamma shape=0.5 float32", 0.5f}}) {
    add(work, [=] { return vsRngGamma(VSL_RNG_METHOD_GAMMA_GNORM, s, kN, floats, shape, 0, 1); });
  }
  add("gamma shape=2.5 float64",
      [=] { return vdRngGamma(VSL_RNG_METHOD_GAMMA_GNORM, s, kN, doubles, 2.5, 0, 1); });
}

}  // namespace variate
