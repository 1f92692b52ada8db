// Programs whose draws invert: on Philox by request, and on Sobol points.
#include <cmath>

#include "gmock/gmock.h"
#include "tests/kernels/engines/feeding.h"
#include "tests/kernels/running/programs.h"
#include "variate/engines/sobol.h"
#include "variate/variate.h"

namespace variate {
namespace {

using testing::HasSubstr;

using InversionTest = ProgramTest;
VARIATE_ON_EACH_BACKEND(InversionTest);

TEST_P(InversionTest, DrawKIsDimensionKAlsoWhereRunsBranch) {
  constexpr int kRuns = 1000;
  const ProgramSource program = Compiled(R"(
      output double x[4];
      x[0] = uniformf();
      if (row % 3 == 0) x[1] = uniform();
      x[row % 3 == 0 ? 2 : 1] = erfc(-normal() / sqrt(2)) / 2;
      if (row % 3 != 0) x[2] = uniform(2, 3) - 2;
      x[3] = 1 - exp(-exponential());)");
  for (const Address address :
       {Address{Engine::kSobol}, Address{Engine::kScrambledSobol, 3, 1, 77}}) {
    const auto values =
        ValuesOf<double>(RunProgram(backend(), On(address.engine, program), address, kRuns));
    const auto points = ValuesOf<double>(
        RunJob(FastestCpu(), {On(address.engine, UnitUniform(), 4), ValuesSink()}, address, kRuns));
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_NEAR(values[i], points[i], i % 4 == 0 ? 0x1p-24 : 0x1.1p-32) << i;
    }
    EXPECT_EQ(values, ValuesOf<double>(
                          RunProgram(FastestCpu(), On(address.engine, program), address, kRuns)));
  }
}

TEST_P(InversionTest, DrawsPastTheLastDimensionAreThoseOfPhilox) {
  const ProgramSource program = Compiled(R"(
      output double last, past;
      for (int i = 0; i < 21201; ++i) last = uniform();
      past = uniform();)");
  const auto on = [&](Engine engine) {
    return ValuesOf<double>(RunProgram(backend(), On(engine, program), {engine, 0, 0, 1}, 1));
  };
  EXPECT_NEAR(on(Engine::kSobol)[0], 0.5, 0x1p-32);
  EXPECT_EQ(on(Engine::kSobol)[1], on(Engine::kPhilox)[1]);
}

TEST_P(InversionTest, OnPhiloxItIsTheHeaderLibrarysAndSharesItsUniformsBetweenDistributions) {
  const auto run = [&](const char* text) {
    return ValuesOf<double>(
        RunProgram(backend(), On(Engine::kPhilox, Compiled(text)), {.seed = 8}, 500));
  };
  const auto normals = run("uniformf(); output double y = normal();");
  const auto uniforms = run("exponential(); output double y = uniform();");
  for (uint64_t i = 0; i < normals.size(); ++i) {
    Draws draws({.seed = 8, .offset = i});
    draws(Inverted<Uniform<float>>{});
    ASSERT_EQ(normals[i], draws(Inverted<Normal<double>>{}));
    ASSERT_NEAR(std::erfc(-normals[i] / std::sqrt(2)) / 2, uniforms[i], 1e-14);
  }
}

TEST_P(InversionTest, ParametersThatOnlyInversionRefusesFailTheRun) {
  const auto fault = [&](const char* text) {
    return RunProgram(backend(), On(Engine::kSobol, Compiled(text)), {Engine::kSobol}, 4).fault;
  };
  EXPECT_EQ(fault("output double y = truncated_normal(0, 1, 5, 6);"), absl::OkStatus());
  EXPECT_THAT(fault("output double y = truncated_normal(0, 1, 50, 60);").message(),
              HasSubstr("lower = 50"));
}

TEST(ProgramFeedTest, RefusesWhatCannotWork) {
  const auto refusal = [](const ProgramSource& source) {
    return std::string(FastestCpu().Prepare({source, ValuesSink()}).status().message());
  };
  const ProgramSource uniform = Compiled("output double y = uniform();");
  EXPECT_THAT(refusal(On(Engine::kXorwow, uniform)), HasSubstr("xorwow is not allowed"));
  EXPECT_THAT(refusal(On(Engine::kSobol, uniform, 2)), HasSubstr("dimensions is not allowed"));
  EXPECT_THAT(refusal(On(Engine::kSobol, Compiled("output double y = gamma(2);"))),
              AllOf(HasSubstr("draw from gamma"), HasSubstr("normal, ")));
}

}  // namespace
}  // namespace variate
