// Models' densities and gradients, through the server.
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/program/model.h"
#include "kernels/program/walk.h"
#include "tests/end_to_end/server.h"
#include "variate/client/mcmc.h"

namespace variate::testing {
namespace {

using ::testing::HasSubstr;

// Enough to be taken in blocks, with some left over.
constexpr int kRows = 71;

double DatumAt(int i) { return std::sin(i * i) + 1.5; }

class Density : public WithServer {
 protected:
  absl::StatusOr<v1::EvaluateDensityResponse> Evaluate(const std::string& text,
                                                       const std::vector<double>& points,
                                                       bool gradient) {
    v1::EvaluateDensityRequest request;
    request.mutable_model()->set_text(text);
    std::vector<double> y;
    std::vector<double> group;
    for (int i = 0; i < kRows; ++i) {
      y.push_back(DatumAt(i));
      group.push_back(i * 7 % 3);
    }
    client::SetData(*request.mutable_model(), "y", y);
    client::SetData(*request.mutable_model(), "group", group);
    request.mutable_points()->Assign(points.begin(), points.end());
    request.set_gradient(gradient);
    return client_.EvaluateDensity(request);
  }

  void ExpectGradient(const std::string& body) {
    SCOPED_TRACE(body);
    const std::string text = "input double y[]; input int group[]; unknown double x[3];" + body;
    constexpr double kStep = 1e-5;
    const std::vector<double> point = {0.3, 0.7, 1.9};
    std::vector<double> points;
    for (size_t i = 0; i < 7; ++i) {
      points.insert(points.end(), point.begin(), point.end());
      if (i < 6) points[3 * i + i / 2] += i % 2 == 0 ? kStep : -kStep;
    }
    const auto values = Evaluate(text, points, false);
    const auto exact = Evaluate(text, point, true);
    ASSERT_TRUE(values.ok() && exact.ok()) << values.status() << exact.status();
    EXPECT_NEAR(exact->log_densities(0), values->log_densities(6), 1e-9);
    for (int j = 0; j < 3; ++j) {
      const double slope =
          (values->log_densities(2 * j) - values->log_densities(2 * j + 1)) / (2 * kStep);
      EXPECT_NEAR(exact->gradients(j), slope, 1e-6 * (1 + std::abs(slope))) << j;
    }
  }
};

TEST_F(Density, EveryOperationHasItsDerivative) {
  std::string terms;
  for (const char* name :
       {"sqrt", "exp", "exp2",  "expm1",  "log",  "log2",  "log10",     "log1p", "sin",
        "cos",  "tan", "sinpi", "cospi",  "asin", "acos",  "atan",      "sinh",  "cosh",
        "tanh", "erf", "erfc",  "lgamma", "abs",  "floor", "inv_logit", "logit"}) {
    terms += "target += x[2] * " + std::string(name) + "(x[0] * x[1]);";
  }
  for (const char* name :
       {"pow", "hypot", "atan2", "fmod", "min", "max", "copysign", "exp_gap", "log_sum_exp"}) {
    terms += "target += " + std::string(name) + "(x[2], x[0]) / x[1];";
  }
  terms += "target -= fma(x[0], x[1], -x[2]) + lgamma(-x[1] - 1) + abs(-x[0]);";
  ExpectGradient(terms);
  // A `break` leaves only the forward mode.
  ExpectGradient("while (true) {" + terms + "break; } do { target += x[0]; } while (x[0] > 1);");
}

TEST_F(Density, GradientsFollowLoopsBranchesAndArrays) {
  const std::string each = "for (int i = 0; i < len(y); ++i) ";
  for (const std::string& body : std::vector<std::string>{
           "y ~ student_t(x[2], x[0], x[1]); y ~ gamma(x[2], x[1]); x[0] ~ beta(x[1], x[2]);",
           "group ~ negative_binomial_mean(x[0], x[2]); group ~ beta_binomial(4, x[0], 50 * x[1]);",
           "group ~ binomial_logit(4, x[0] - 0.3); group ~ negative_binomial(20 * x[2], x[1]);",
           each + "y[i] ~ normal(x[group[i]], x[2]);",
           each + "if (y[i] > 1.5) y[i] ~ lognormal(x[0], x[1]); else target += sqrt(1.5 - y[i]) * "
                  "x[2];",
           std::string("if (x[0] > 1) target += sqrt(x[0] - 1);") +
               "target += x[1] > 1 ? sqrt(x[1] - 1) : x[2] * x[0];",
           "double s = x[0];" + each + "s += log(y[i] + x[1]) * x[2]; target += s * s;",
           "double m[len(y)];" + each + "m[i] = x[0] + x[1] * y[i]; y ~ cauchy(m, x[2]);",
           absl::StrCat("double m[3];", each, "m[group[i]] = x[0] * y[i] + x[1];", each,
                        "target += square(m[group[i]]);"),
           "double mu;" + each + "{ mu = x[0] * y[i]; y[i] ~ normal(mu, x[2]); }",
           each + "{ double s = 0; for (int j = 0; j < i; ++j) s += y[j] * x[j % 3]; target += "
                  "sin(s); }",
           "double f(double a) { if (a < 1) return a * a; return log(a); }" + each +
               "target += f(y[i] * x[1]);",
           "double h = x[2];" + each + "{ h = x[0] + x[1] * h * y[i] / 3; y[i] ~ normal(0, h); }",
           "double h[len(y) + 1]; h[0] = x[0];" + each +
               "h[i + 1] = x[1] * h[i] + x[2]; h ~ normal(0, 9);",
           each + "{ double l[2]; l[0] = x[0] * y[i]; l[1] = l[0] * x[1]; target += "
                  "log_sum_exp(l[0], l[1]); }"}) {
    ExpectGradient(body);
  }
}

TEST_F(Density, GradientsFollowRecurrences) {
  const std::string each = "for (int i = 1; i < len(y); ++i) ";
  const std::string array =
      "double h[len(y)]; for (int i = 0; i < len(y); ++i) h[i] = x[2] * y[i];";
  const std::vector<std::string> bodies = {
      "double s = x[0];" + each + "s = sin(s + y[i]) * x[1]; target += s * x[2];",
      "double a = x[0], b = x[1], s = x[2];" + each +
          "{ double c = a; a = 0.3 * b + y[i]; b = c * x[0]; s += log(1 + a * a); }"
          "target += s * b;",
      std::string("double s = x[0]; int k = 0; for (long i = len(y) - 1; i >= 0; i -= 2) {") +
          "k += group[i]; if (k % 2 == 0) s = x[1] * s + y[i]; y[i] ~ cauchy(s, x[2]); }",
      array + each + "h[i] += x[0] * sin(h[i - 1]); y ~ normal(h, x[1]);",
      array + "y ~ cauchy(h, 1);" + each +
          "h[group[i]] = h[group[i]] * x[1] + h[i]; h ~ normal(0, 9);",
      array + each + "{ h[i] = x[0] * h[i - 1] + h[i]; y[i] ~ cauchy(h[i], x[1]); }" + each +
          "h[i] *= cos(h[i - 1] / 20); target += h[70];",
      each +
          "{ double s = y[i]; for (int j = 0; j < 40; ++j) s = cos(s) * x[j % 3]; target "
          "+= s; }",
      // These are left to the forward mode.
      array + each + "{ h[i] = x[0] * h[i - 1]; target += h[i - group[i] % 2] * h[0]; }",
      array + each + "if (y[i] > 1) h[i] = x[0] * h[i - 1]; y ~ normal(h, 3);",
      array + "if (x[0] > 0) {" + each + "h[i] += x[0] * sin(h[i - 1]); } y ~ normal(h, 3);",
      "double s = 0; for (int i = 0; i < 2000; ++i) s = x[0] * s + x[1]; target += s;"};
  for (const std::string& body : bodies) ExpectGradient(body);
}

TEST_F(Density, ANanThatNothingUsesLeavesTheGradientAlone) {
  const std::string each = "for (int i = 0; i < len(y); ++i) ";
  const std::vector<std::string> bodies = {
      "double m[len(y)];" + each + "m[i] = sqrt(i - x[2]);" + each + "if (i > 2) target += m[i];",
      "double s = 0;" + each + "s += sqrt(i - x[2]); target += x[0]; if (x[1] < 0) target += s;",
      "double s = 0; if (x[0] > 0) s = sqrt(-x[2]); target += x[0]; if (x[1] < 0) target += s;",
      "double s = x[0];" + each + "{ target += s; s = s * x[1] + sqrt(69 - i + x[0]); }",
      "double s = -1; target += x[1]; if (x[0] < 0) target += x[2] * sqrt(s);",
      "double s = sqrt(-x[0]); for (int i = 0; i < group[0]; ++i) target += s; target += x[1];"};
  for (const std::string& body : bodies) ExpectGradient(body);
}

TEST_F(Density, AZeroInTheDataLeavesTheGradientFinite) {
  std::string body = "for (int i = 0; i < len(y); ++i) { double d = group[i];";
  for (const char* mean :
       {"pow(d / x[2], x[1])", "sqrt(x[0] * d)", "1 / (1 + pow(x[2] / d, x[1]))",
        "1 / (1 + exp(x[1] * (log(x[2]) - log(d))))", "exp(x[1] * log(d / x[2]))", "tanh(x[0] / d)",
        "hypot(d * x[0], d * x[1])", "atan2(d * x[0], d * x[1])", "acos(1 - d * x[0])",
        "asin(d * x[0] - 1)", "max(x[0], x[1] * log(d))", "log_sum_exp(x[0], x[1] * log(d))",
        "erfc(x[0] / sqrt(4 * x[1] * d))", "exp(x[1] * log(1 - exp(-x[0] * d)))"}) {
    absl::StrAppend(&body, "y[i] ~ normal(", mean, ", 2);");
  }
  body += "d ~ poisson_log(x[0] + log(d)); d ~ binomial_logit(2, x[1] * log(d / (2 - d)));";
  ExpectGradient(body + "}");
  ExpectGradient("while (true) {" + body + "} break; } do { target += x[0]; } while (x[0] > 1);");
}

TEST_F(Density, GradientsCrossNestedBranchesOfAShortLoop) {
  ExpectGradient(
      "double s = 1; for (int t = 0; t < 3; ++t) if (x[0] > 0) {"
      "if (x[1] < 100) { s = s * x[2]; target += -s * s; } }");
}

TEST_F(Density, ALoopMayBecomeCountableOnceTheOutputsAreGone) {
  const std::string start =
      "output double o[3]; int i = 0; for (int k = 0; k < 3; ++k) o[k] = x[0];";
  ExpectGradient(start + "while (i < 40) { target += -square(x[1] - i); ++i; }");
  ExpectGradient(start + "double s = 1; while (i < 40) { s = sin(s) * x[1]; ++i; } target += s;");
}

TEST_F(Density, TheLogisticHelpersKeepTheirTails) {
  for (const std::string name : {"inv_logit", "log1p_exp"}) {
    const auto found = Must(
        Evaluate(absl::StrCat("unknown double x; target += log(", name, "(x));"), {-200, 0}, true));
    EXPECT_NEAR(found.log_densities(0), -200, 1e-12) << name;
    EXPECT_NEAR(found.gradients(0), 1, 1e-12) << name;
    EXPECT_NEAR(found.gradients(1), name == "inv_logit" ? 0.5 : 0.5 / std::numbers::ln2, 1e-12);
  }
}

TEST(Gradient, OfARecurrenceCostsASmallMultipleOfTheDensity) {
  for (const char* text :
       {"double h = 0; for (int t = 0; t < 200; ++t) { h = z[0] * h + z[t]; h ~ cauchy(1, 2); }",
        "double h[200]; for (int t = 1; t < 200; ++t) h[t] = h[t - 1] + z[t]; h ~ cauchy(1, 2);"}) {
    const program::Model model = Must(program::Model::Compile(
        absl::StrCat("unknown double z[200];", text), {}, program::Scale::kUnconstrained));
    EXPECT_LT(model.Gradient().each.expected_steps, 5 * model.Density().each.expected_steps);
  }
}

TEST(Gradient, OfManyLoopsCopiesOnlyAFew) {
  const auto size = [](int loops) {
    std::string text = "input double y[]; unknown double x, s;";
    for (int i = 0; i < loops; ++i) absl::StrAppend(&text, "y ~ cauchy(x + ", i, ", s);");
    const program::Model model =
        Must(program::Model::Compile(text, {{"y", {{999}}}}, program::Scale::kNatural));
    return program::CountInstructions(model.Gradient().each.body);
  };
  EXPECT_LT(size(60) - size(30), 30 * 120);
}

TEST(Gradient, DoesWorkOnTheDataAloneOnce) {
  const auto steps = [](const std::string& term) {
    const std::string text = "input double y[]; unknown double x; for (int i = 0; i < 999; ++i)";
    return Must(program::Model::Compile(text + term, {{"y", {{999}}}}, program::Scale::kNatural))
        .Gradient()
        .each.expected_steps;
  };
  EXPECT_LT(steps("y[i] ~ poisson_log(x * i);"), 999 * 80);
  EXPECT_LT(steps("y[i] ~ gamma(x, 2);"), 999 * 50);
}

TEST_F(Density, RegroupedSumsKeepTheirValuesAndSlopes) {
  using std::log;
  const std::pair<std::string, std::function<double(int, double)>> cases[] = {
      {"target += log(x + y[i]);", [](int i, double x) { return log(x + DatumAt(i)); }},
      // No product of these is in range.
      {"target += log((x + y[i]) * (group[i] == 0 ? 1e-200 : 1e150));",
       [](int i, double x) { return log((x + DatumAt(i)) * (i * 7 % 3 == 0 ? 1e-200 : 1e150)); }},
      // Parts of these depend only on the data.
      {"group[i] ~ poisson(x * y[i]);",
       [](int i, double x) {
         return i * 7 % 3 * log(x * DatumAt(i)) - x * DatumAt(i) - std::lgamma(i * 7 % 3 + 1);
       }},
      {"y[i] ~ gamma(x, 1);",
       [](int i, double x) { return (x - 1) * log(DatumAt(i)) - DatumAt(i) - std::lgamma(x); }},
      {"target += sin(x * roots[len(y) - 1 - i]) + i * x;",
       [](int i, double x) { return std::sin(x * std::sqrt(DatumAt(kRows - 1 - i))) + i * x; }}};
  for (const auto& [body, term] : cases) {
    const auto sum = [&](double x) {
      double total = 0;
      for (int i = 0; i < kRows; ++i) total += term(i, x);
      return total;
    };
    const std::string text = R"(
        input double y[]; input int group[]; unknown double x;
        double roots[len(y)];
        for (int i = 0; i < len(y); ++i) roots[i] = sqrt(y[i]);
        for (int i = 0; i < len(y); ++i) )" +
                             body;
    EXPECT_NEAR(Must(Evaluate(text, {2}, false)).log_densities(0), sum(2), 1e-9) << body;
    const auto found = Must(Evaluate(text, {2}, true));
    EXPECT_NEAR(found.log_densities(0), sum(2), 1e-9) << body;
    EXPECT_NEAR(found.gradients(0), (sum(2 + 1e-5) - sum(2 - 1e-5)) / 2e-5, 1e-5) << body;
  }
}

TEST_F(Density, AProductHidesNoBadLogarithm) {
  const std::string text =
      "unknown double x; for (int i = 0; i < 80; ++i) target += log(i == 8 || i == 9 ? x : 2);";
  for (const bool gradient : {false, true}) {
    const auto found = Must(Evaluate(text, {-1, 0, INFINITY}, gradient));
    EXPECT_TRUE(std::isnan(found.log_densities(0)));
    EXPECT_EQ(found.log_densities(1), -INFINITY);
    EXPECT_EQ(found.log_densities(2), INFINITY);
  }
}

TEST_F(Density, NanWinsInMinAndMax) {
  for (const char* term :
       {"max(x, 1)", "max(1, x)", "min(x, 1)", "min(1, x)", "log_sum_exp(1, x)"}) {
    const std::string text =
        absl::StrCat("unknown double u; double x = sqrt(u); target += ", term, ";");
    EXPECT_TRUE(std::isnan(Must(Evaluate(text, {-1}, false)).log_densities(0))) << term;
  }
}

TEST_F(Density, DensitiesHaveTheirConstants) {
  using std::log, std::numbers::pi;
  const std::pair<std::string, double> cases[] = {
      {"x ~ normal(1, 2)", -0.125 - log(2 * std::sqrt(2 * pi))},
      {"x ~ uniform(1, 5)", -log(4)},
      {"x ~ exponential(4)", -0.5 - log(4)},
      {"x ~ student_t(1, 0, 2)", -log(4 * pi)},
      {"x ~ cauchy(0, 2)", -log(4 * pi)},
      {"x ~ laplace(0, 2)", -1 - log(4)},
      {"x ~ logistic(2, 3)", -log(12)},
      {"x ~ lognormal(log(2), 3)", -log(6 * std::sqrt(2 * pi))},
      {"x ~ gamma(3, 2)", -1 - log(4)},
      {"0 ~ gamma(x - 1, 2)", -log(2)},
      {"x ~ erlang(3, 2)", -1 - log(4)},
      {"x ~ inverse_gamma(2, 4)", log(2) - 2},
      {"x ~ weibull(2, 2)", -1},
      {"x / 8 ~ beta(2, 3)", log(12 * 0.25 * 0.75 * 0.75)},
      {"0 ~ bernoulli(x / 8)", log(0.75)},
      {"1 ~ bernoulli_logit(x)", -log(1 + std::exp(-2))},
      {"1 ~ binomial(3, x / 8)", log(3 * 0.25 * 0.75 * 0.75)},
      {"1 ~ binomial_logit(3, x - 2)", log(0.375)},
      {"3 ~ poisson(x)", log(8.0 / 6) - 2},
      {"0 ~ poisson(x - 2)", 0},
      {"3 ~ poisson_log(x)", 6 - std::exp(2) - log(6)},
      {"1 ~ negative_binomial(x, 0.25)", log(2 * 0.0625 * 0.75)},
      {"1 ~ negative_binomial_mean(6, x)", log(2 * 0.0625 * 0.75)},
      {"0 ~ poisson_log(log(x - 2)); 3 ~ binomial_logit(3, -log(x - 2))", 0},
      {"1 ~ beta_binomial(3, x, 1)", log(0.2)},
      {"1 ~ negative_binomial(20 * x, 0.75)", log(10) + 40 * log(0.75)},
      // Their limits.
      {"3 ~ negative_binomial_mean(x, 1e17)", log(8.0 / 6) - 2},
      {"1 ~ beta_binomial(3, 1e17 * x, 2e17)", log(0.375)},
      {"double p[2] = {0.25, 0.75}, a[2] = {x, 1}; p ~ dirichlet(a); 1 ~ categorical(p)",
       log(0.375)},
      {"target += x + log_sum_exp(log_sum_exp(log(x - 2), -inf), 0)", 2},
      {"for (int i = 1; i <= 400; ++i) target += log(x * i)", 400 * log(2) + std::lgamma(401)}};
  for (const auto& [term, expected] : cases) {
    const auto found = Must(Evaluate("unknown double x;" + term + ";", {2}, false));
    EXPECT_NEAR(found.log_densities(0), expected, 1e-11) << term;
  }
  EXPECT_NEAR(
      Must(Evaluate("unknown double x; x ~ student_t(1e17, 0, 1);", {2}, false)).log_densities(0),
      -2 - log(2 * pi) / 2, 1e-6);
  EXPECT_EQ(Must(Evaluate("unknown double x in (0, 1);", {2}, false)).log_densities(0), -INFINITY);
}

TEST_F(Density, MistakesAreNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {"output double z;", "has no unknown"},
      {"unknown int k;", "must all be double or all be float"},
      {"unknown double x > 0;", "'in (0, inf)'"},
      {"unknown double x; x = 1;", "is an unknown"},
      {"unknown double x; x ~ norm(0, 1);", "unknown density 'norm'"},
      {"unknown double x; x ~ normal(0);", "(y, loc, scale)"},
      {"unknown double x; target += normal();", "only outputs may draw"},
      {"input double w[]; unknown double x;", "the data have no 'w'; they have group, y"},
      {"input double y[3]; unknown double x;", "declared as [3], but the data have [71]"},
      {"input int y[]; unknown double x;", "is 1.5, which is no int"},
      {"input double y[]; unknown double x[1]; y ~ normal(x, 1);", "the one before '~' has 71"},
      {"input int group[]; unknown double x[1];\ntarget += x[group[1]];",
       "line 2: index 1 is outside"},
      {"input int group[]; unknown double x[1];\n"
       "for (int i = 0; i < len(group); ++i) target += x[group[i]];",
       "line 2: index 1 is outside"},
      {"unknown double a, b in (a, inf) = 0.5;", "only constants and data"},
      {"unknown double a; double m = a; unknown double b in (0, 1) = m;",
       "only constants and data"},
      {"unknown double x[513];", "the limit is 512"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(Evaluate(text, {1}, true).status().message(), HasSubstr(cause)) << text;
  }
}

}  // namespace
}  // namespace variate::testing
