#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/kernels/backends.h"
#include "tests/statistical/fit_cases.h"

namespace variate {
namespace {

using enum Dtype;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Collects the cases of one dtype.
struct Cases {
  // `spread` is the change in the varied parameter that would move the distribution by its width.
  void Add(const char* name, const Arguments& arguments, const char* varied, double spread) const {
    all.push_back(Varying(Source(name, arguments, dtype), varied, kOff * spread));
  }

  // For a distribution with no parameters, whose wrong source is a relative of it.
  void AddBeside(const char* name, const char* relative, const Arguments& arguments,
                 const char* varied) const {
    Add(relative, arguments, varied, 1);
    all.back().name = absl::StrCat(name, " ", NameOf(dtype));
    all.back().source = Source(name, {}, dtype);
    all.back().below = OracleOf(all.back().source);
  }

  double ByDtype(double narrow, double wide) const { return dtype == kFloat32 ? narrow : wide; }
  double huge() const { return ByDtype(0x1p100, 0x1p990); }

  Dtype dtype;
  std::vector<FitCase>& all;
};

// That of a gamma number's shape.
double SpreadOf(double shape) { return std::min(shape, std::sqrt(shape)); }

void AddScaled(const Cases& cases) {
  const double huge = cases.huge();
  for (const auto& [low, width] : {std::pair(0.0, 1.0), {-3.0, 10.1}, {-huge, 2 * huge}}) {
    cases.Add("uniform", {{"low", low}, {"high", low + width}}, "high", -width);
  }
  for (const double scale : {1.0, 1 / huge, huge}) {
    for (const char* name : {"gumbel", "laplace", "logistic", "normal"}) {
      cases.Add(name, {{"loc", scale == 1 ? 0 : 3 * scale}, {"scale", scale}}, "scale", scale);
    }
    if (scale == 1) cases.all.back().gpu_count = 1'000'000'000'000;
    cases.Add("exponential", {{"scale", scale}}, "scale", scale);
    cases.Add("rayleigh", {{"scale", scale}}, "scale", scale);
  }
  for (const auto& [mean, sigma] : {std::pair(0.0, 1.0), {70.0, 0.05}, {-20.0, 4.0}}) {
    cases.Add("lognormal", {{"mean", mean}, {"sigma", sigma}}, "sigma", sigma);
  }
  for (const auto& [left, mode, right] :
       {std::tuple(0.0, 1.0, 3.0), {0.0, 0.0, 1 / huge}, {-huge, huge, huge}}) {
    cases.Add("triangular", {{"left", left}, {"mode", mode}, {"right", right}}, "right",
              right - left);
  }
  cases.AddBeside("random", "uniform", {{"low", 0.0}, {"high", 1.0}}, "low");
  cases.AddBeside("standard_normal", "normal", {{"loc", 0.0}, {"scale", 1.0}}, "scale");
  cases.AddBeside("standard_exponential", "exponential", {{"scale", 1.0}}, "scale");
  cases.AddBeside("standard_cauchy", "standard_t", {{"df", 1.0}}, "df");
}

// Smaller shapes than these overflow too often for a test of extremes; see the edge cases.
void AddRoots(const Cases& cases) {
  for (const double a : {cases.ByDtype(0.4, 0.05), 0.499, 0.5, 3.0, cases.huge()}) {
    cases.Add("pareto", {{"a", a}}, "a", 1.5 * a);
  }
  for (const double a : {cases.ByDtype(0.05, 0.01), 0.499, 0.5, 3.0, cases.ByDtype(1e4, 1e12)}) {
    cases.Add("power", {{"a", a}}, "a", 1.5 * a);
    cases.Add("weibull", {{"a", a}}, "a", a);
  }
  for (const double df : {cases.ByDtype(0.4, 0.05), 0.999, 1.0, 5.0}) {
    cases.Add("standard_t", {{"df", df}}, "df", df * (df + 1));
  }
  for (const double df : {1e15, 1e300}) {
    cases.Add("standard_t", {{"df", df}}, "df", 0);
    cases.all.back().slightly_wrong.arguments["df"] = 50.0;
  }
}

void AddGammas(const Cases& cases) {
  const double large = cases.ByDtype(1e4, 1e15);
  for (const double shape : {0.01, 0.124, 0.125, 0.5, 0.999, 1.0, 2.5, 100.0, large}) {
    cases.Add("gamma", {{"shape", shape}, {"scale", 2.0}}, "shape", SpreadOf(shape));
  }
  cases.Add("standard_gamma", {{"shape", 3.5}}, "shape", 2);
  cases.Add("erlang", {{"shape", 3.0}, {"scale", 2.0}}, "scale", 2);
  for (const double df : {1e-3, 5.0, large})
    cases.Add("chisquare", {{"df", df}}, "df", 4 * SpreadOf(df));
  for (const auto& [a, b] : {std::pair(0.01, 0.01),
                             {0.124, 0.5},
                             {0.125, 0.5},
                             {0.5, 0.5},
                             {0.5, 1e8},
                             {0.5, 1.1e8},
                             {0.999, 1.0},
                             {1.0, 0.999},
                             {1.0, 1.0},
                             {2.5, 7.0},
                             {large, 3 * large},
                             {2.0, 1e30},
                             {2.0, 2e30},
                             {1e-300, 2e-300}}) {
    cases.Add("beta", {{"a", a}, {"b", b}}, "a", 3 * SpreadOf(a));
  }
  for (const auto& [top, bottom] : {std::pair(1e-3, 1e15),
                                    {0.25, 1e8},
                                    {1.0, 1.0},
                                    {1.999, 2.0},
                                    {2.0, 2.0},
                                    {5.0, 20.0},
                                    {large, 5.0},
                                    {5.0, large}}) {
    const bool top_shows = top < large;
    cases.Add("f", {{"dfnum", top}, {"dfden", bottom}}, top_shows ? "dfnum" : "dfden",
              5 * (top_shows ? top : bottom));
  }
  for (const auto& [df, nonc] : {std::pair(1e-3, 0.5),
                                 {1.0, 0.0},
                                 {1.249, 2.0},
                                 {1.25, 2.0},
                                 {2.999, 2.0},
                                 {3.0, 2.0},
                                 {0.5, large},
                                 {10.0, large},
                                 {1e4, 5.0}}) {
    const double spread = 2 * std::sqrt(df + 2 * nonc);
    cases.Add("noncentral_chisquare", {{"df", df}, {"nonc", nonc}}, "nonc", spread);
  }
  for (const auto& [top, bottom, nonc] : {std::tuple(1e-3, 5.0, 0.5),
                                          {1.249, 2.0, 2.0},
                                          {1.25, 2.0, 2.0},
                                          {2.999, 2.0, 2.0},
                                          {3.0, 1.999, 2.0},
                                          {3.0, 2.0, 2.0},
                                          {5.0, 20.0, 1000.0}}) {
    cases.Add("noncentral_f", {{"dfnum", top}, {"dfden", bottom}, {"nonc", nonc}}, "nonc",
              2 * (top + nonc));
  }
}

void AddOthers(const Cases& cases) {
  for (const auto& [loc, lower, upper] : {std::tuple(0.0, -kInfinity, kInfinity),
                                          {0.0, -1.0, 2.0},
                                          {0.0, 0.0, kInfinity},
                                          {0.0, 2.5, kInfinity},
                                          {0.0, -kInfinity, -2.501},
                                          {0.0, -0.2, 0.3},
                                          {0.0, -0.2, 0.299},
                                          {0.0, 5.5, 1e6},
                                          {0.0, 50.0, 50.01},
                                          {-1e20, 0.0, 1.0},
                                          {0.0, -1e-25, 1e-25}}) {
    const Arguments arguments = {{"loc", loc}, {"scale", 1.0}, {"lower", lower}, {"upper", upper}};
    const bool narrow = upper - lower < 0.6;
    cases.Add("truncated_normal", arguments, narrow ? "upper" : "scale",
              narrow ? lower - upper : 2);
  }
  for (const auto& [mu, kappa] : {std::pair(0.0, 0.0),
                                  {1.0, 1e-9},
                                  {-3.0, 0.7},
                                  {1e6, 4.0},
                                  {0.0, 1e12},
                                  {0.0, cases.ByDtype(1e69, 1e299)}}) {
    cases.Add("vonmises", {{"mu", mu}, {"kappa", kappa}}, "kappa", 2 * (kappa + 1));
  }
  for (const auto& [mean, scale] : {std::pair(1.0, 1.0),
                                    {16.0, 1.0},
                                    {16.1, 1.0},
                                    {1e10, 1e-5},
                                    {1.0, cases.ByDtype(1e6, 1e20)},
                                    {cases.huge() / 64, cases.huge()}}) {
    cases.Add("wald", {{"mean", mean}, {"scale", scale}}, "scale", 2 * scale);
  }
}

// The inverse samplers that are not also the usual ones.
void AddInverses(const Cases& cases) {
  const size_t first = cases.all.size();
  cases.Add("normal", {{"loc", 1.0}, {"scale", 2.0}}, "scale", 2);
  cases.Add("lognormal", {{"mean", 1.0}, {"sigma", 2.0}}, "sigma", 2);
  for (const auto& [lower, upper] : {std::pair(-0.1, 0.1), {29.9, kInfinity}}) {
    cases.Add("truncated_normal",
              {{"loc", 0.0}, {"scale", 1.0}, {"lower", lower}, {"upper", upper}}, "lower", 0.2);
  }
  for (FitCase& fit : std::span(cases.all).subspan(first)) {
    fit.name += " inverted";
    fit.source.feed.inversion = fit.slightly_wrong.feed.inversion = true;
    fit.in_program = false;
  }
}

}  // namespace

std::vector<FitCase> ContinuousCases() {
  std::vector<FitCase> all;
  for (const Dtype dtype : {kFloat32, kFloat64}) {
    for (const auto add : {AddScaled, AddRoots, AddGammas, AddOthers, AddInverses})
      add({dtype, all});
  }
  return all;
}

}  // namespace variate
