// Jobs that between them use every sampler, and digests of their results. The digests change only
// together with `kValuesVersion`.
#ifndef VARIATE_TESTS_KERNELS_GOLDEN_CASES_H_
#define VARIATE_TESTS_KERNELS_GOLDEN_CASES_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/job/job.h"
#include "kernels/job/reduction.h"
#include "variate/address.h"

namespace variate {

inline constexpr Address kGoldenAddress = {.seed = 0x0123456789ABCDEF, .subsequence = 0xFEDCBA98};
inline constexpr uint64_t kGoldenCount = 390'625;

struct GoldenCase {
  std::string name;
  DistributionSource source;
  EvenBins bins;
  uint64_t values_digest;
  // Of `AllStatistics(bins)`, for the first column.
  uint64_t reduction_digest;
  Address address = kGoldenAddress;
  // Fewer for long vectors, but at least 3.
  uint64_t count = kGoldenCount;
};

// Each has a file in golden/.
std::vector<GoldenCase> ContinuousGoldenCases();
std::vector<GoldenCase> DiscreteGoldenCases();
std::vector<GoldenCase> VectorGoldenCases();
std::vector<GoldenCase> EngineGoldenCases();

// The first two: one number a sample, on Philox, by a sampler of `samplers::All`.
const std::vector<GoldenCase>& ScalarGoldenCases();
const std::vector<GoldenCase>& GoldenCases();

// FNV-1a.
uint64_t Digest(std::span<const std::byte> bytes);
uint64_t Digest(const ReductionResult& result);

}  // namespace variate

#endif  // VARIATE_TESTS_KERNELS_GOLDEN_CASES_H_
