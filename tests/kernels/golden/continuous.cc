#include "tests/kernels/backends.h"
#include "tests/kernels/golden_cases.h"

namespace variate {

std::vector<GoldenCase> ContinuousGoldenCases() {
  using enum Dtype;
  // clang-format off
  return {
      {"uniform float32", Source("uniform", {{"low", -2.5}, {"high", 7.1}}, kFloat32), {5000, -2, 7},
       0x13374B39BDA360B4, 0x2B4261DA57CA3BA0},
      {"uniform float64", Source("uniform", {{"low", -2.5}, {"high", 7.1}}, kFloat64), {5000, -2, 7},
       0x112405F848152DC2, 0x109C70FE11590F25},
      {"normal float32", Source("normal", {{"loc", 0.25}, {"scale", 1.7}}, kFloat32), {256, -6, 6},
       0x05285254AE6D52EE, 0x5BB32A340DE8AD15},
      {"normal float64", Source("normal", {{"loc", 0.25}, {"scale", 1.7}}, kFloat64), {256, -6, 6},
       0x8D5372A392CDA23F, 0x646A9982D9ABEA1D},
      {"lognormal float32", Source("lognormal", {{"mean", 3.0}, {"sigma", 0.8}}, kFloat32), {100, 0, 100},
       0x65B203E1AF969400, 0x16E7E25938E1858D},
      {"lognormal float64", Source("lognormal", {{"mean", 3.0}, {"sigma", 0.8}}, kFloat64), {100, 0, 100},
       0x3B9E075FE68C0D01, 0xCCEB50B4E2460220},
      {"exponential float32", Source("exponential", {{"scale", 0.3}}, kFloat32), {1533, 0, 3},
       0x59B6206E0A1452A5, 0x2BD3CB344213B624},
      {"exponential float64", Source("exponential", {{"scale", 0.3}}, kFloat64), {1533, 0, 3},
       0xCD5354238725FAFC, 0x49834AA704507E77},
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
       0xC5D8D7E3E4DB275D, 0x9299522D588D84F5},
  };
  // clang-format on
}

}  // namespace variate
