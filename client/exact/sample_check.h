// Tests of whether numbers are independent draws from a distribution.
#ifndef VARIATE_CLIENT_EXACT_SAMPLE_CHECK_H_
#define VARIATE_CLIENT_EXACT_SAMPLE_CHECK_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "client/exact/partition.h"
#include "client/exact/probability.h"

namespace variate::exact {

struct Finding {
  std::string test;
  // What was seen, for people.
  std::string observed;
  // The chance of something as extreme, if the numbers are right.
  double p = 1;
  bool passed = true;
};

// Moments and correlations are those of each number's rank in the distribution. So they exist for
// heavy tails, and their chances are known for discrete distributions too.
class SampleCheck {
 public:
  // Right numbers fail some test at most about this often.
  static constexpr double kFalseAlarm = 1e-3;
  static constexpr uint64_t kLeastCount = 100;

  // For `count` numbers. `below` is `Rounded` to the dtype.
  SampleCheck(Below below, Dtype dtype, uint64_t count);

  const Partition& partition() const { return partition_; }

  // The next numbers, in order.
  void Add(std::span<const std::byte> values);
  // Requires at least kLeastCount numbers.
  std::vector<Finding> Finish() const;

 private:
  static constexpr size_t kLags = 8;

  void TestRange(std::vector<Finding>& findings) const;
  void TestFit(std::vector<Finding>& findings) const;
  void TestScores(std::vector<Finding>& findings) const;

  Below below_;
  Dtype dtype_;
  Partition partition_;
  // Orthonormal polynomials in the rank, of degree 1 and up: their values in each bin.
  std::vector<std::vector<double>> scores_;

  uint64_t count_ = 0;
  uint64_t not_finite_ = 0;
  long double lowest_ = std::numeric_limits<long double>::infinity();
  long double highest_ = -lowest_;
  std::vector<uint64_t> counts_;
  // The first scores of the last numbers, and the sums of their products at each lag.
  std::array<double, kLags> recent_ = {};
  std::array<double, kLags> products_ = {};
  // The same for the second score, at lag 1.
  double recent_size_ = 0;
  double size_products_ = 0;
};

}  // namespace variate::exact

#endif  // VARIATE_CLIENT_EXACT_SAMPLE_CHECK_H_
