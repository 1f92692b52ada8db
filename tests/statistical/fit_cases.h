// Sources, each with its true distribution. Between them they use every sampler, in each dtype, at
// both ends of its range and on both sides of each switch.
#ifndef VARIATE_TESTS_STATISTICAL_FIT_CASES_H_
#define VARIATE_TESTS_STATISTICAL_FIT_CASES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "client/exact/probability.h"
#include "kernels/job/job.h"
#include "variate/address.h"

namespace variate {

// The chance that a right sampler fails one test.
inline constexpr double kFalseAlarm = 1e-6;

// How far a slightly wrong source is off, as a share of the distribution's spread.
inline constexpr double kOff = 0.02;

struct FitCase {
  std::string name;
  DistributionSource source;
  DistributionSource slightly_wrong;
  // In real arithmetic.
  exact::Below below;
  Address address = {};
  // The number of a sample that is tested.
  size_t column = 0;
  // Whether a program's call is tested too. Parameters that may change with every call can get
  // other samplers.
  bool in_program = false;
  uint64_t gpu_count = 10'000'000'000;
};

// The distribution function of a source of single numbers.
exact::Below OracleOf(const DistributionSource& source);

// The wrong source has `change` added to a parameter. The case has the source's oracle, a seed of
// its own, and a program's call.
FitCase Varying(const DistributionSource& source, const std::string& parameter, double change);

// Each has a file of its own.
std::vector<FitCase> ContinuousCases();
std::vector<FitCase> DiscreteCases();
std::vector<FitCase> VectorCases();
std::vector<FitCase> EngineCases();

}  // namespace variate

#endif  // VARIATE_TESTS_STATISTICAL_FIT_CASES_H_
