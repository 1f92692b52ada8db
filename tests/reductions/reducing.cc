#include "tests/reductions/reducing.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace variate::testing {
namespace {

std::string BitsOf(const Reduced& reduced) {
  std::string bits = std::to_string(reduced.range.count);
  for (const v1::ReduceResult& column : reduced.columns) bits += column.SerializeAsString();
  for (const v1::SegmentValues& series : reduced.segments) bits += series.SerializeAsString();
  return bits.append(reinterpret_cast<const char*>(reduced.covariance.data()),
                     reduced.covariance.size() * sizeof(double));
}

class Oracle {
 public:
  Oracle(std::span<const double> values, uint32_t ddof)
      : values_(values), sorted_(values.begin(), values.end()), count_(values.size()), ddof_(ddof) {
    std::sort(sorted_.data(), sorted_.data() + sorted_.size());
    for (const double x : values) {
      sum_ += x;
      product_ *= x;
      exponentials_ += std::exp(static_cast<long double>(x) - sorted_.back());
    }
    for (const double x : values) {
      const long double d = x - sum_ / count_;
      powers_[0] += d * d;
      powers_[1] += d * d * d;
      powers_[2] += d * d * d * d;
    }
  }

  long double Of(v1::Statistic statistic, double probability) const {
    const long double variance = powers_[0] / std::max<long double>(count_ - ddof_, 0);
    switch (statistic) {
      case STATISTIC_SUM:
        return sum_;
      case STATISTIC_MEAN:
        return sum_ / count_;
      case STATISTIC_VARIANCE:
        return variance;
      case STATISTIC_STD:
        return std::sqrt(variance);
      case STATISTIC_STDERR:
        return std::sqrt(powers_[0] / (count_ - 1) / count_);
      case STATISTIC_MIN:
        return sorted_.front();
      case STATISTIC_MAX:
        return sorted_.back();
      case STATISTIC_ARGMIN:
        return std::ranges::find(values_, sorted_.front()) - values_.begin();
      case STATISTIC_ARGMAX:
        return std::ranges::find(values_, sorted_.back()) - values_.begin();
      case STATISTIC_PRODUCT:
        return product_;
      case STATISTIC_COUNT_NONZERO:
        return count_ - std::ranges::count(values_, 0);
      case STATISTIC_SKEWNESS:
        return powers_[1] / count_ / std::pow(powers_[0] / count_, 1.5L);
      case STATISTIC_KURTOSIS:
        return powers_[2] * count_ / powers_[0] / powers_[0] - 3;
      case STATISTIC_LOGSUMEXP:
        return (values_.empty() ? 0 : sorted_.back()) + std::log(exponentials_);
      default:
        return values_.empty() ? std::numeric_limits<double>::quiet_NaN()
                               : ByRank(statistic, probability);
    }
  }

 private:
  long double ByRank(v1::Statistic statistic, double probability) const {
    const double place = static_cast<double>(count_ - 1) * probability;
    const auto rank = static_cast<size_t>(place);
    const long double low = sorted_[rank];
    const long double quantile =
        low + (sorted_[std::min(rank + 1, sorted_.size() - 1)] - low) * (place - rank);
    if (statistic == STATISTIC_QUANTILE) return quantile;
    long double sum = 0;
    long double count = 0;
    for (const double x : sorted_) {
      if (statistic == STATISTIC_UPPER_TAIL_MEAN ? x < quantile : x > quantile) continue;
      sum += x;
      ++count;
    }
    return sum / count;
  }

  std::span<const double> values_;
  std::vector<double> sorted_;
  long double count_;
  uint32_t ddof_;
  long double sum_ = 0;
  long double product_ = 1;
  long double exponentials_ = 0;
  long double powers_[3] = {};
};

}  // namespace

Reduction Everything(bool extremes) {
  Reduction reduction = {.ddof = 1, .probabilities = {0, 0.3125, 0.9375}};
  for (int i = STATISTIC_SUM; i <= v1::Statistic_MAX; ++i) {
    const bool is_extreme =
        i == STATISTIC_MIN || i == STATISTIC_MAX || i == STATISTIC_ARGMIN || i == STATISTIC_ARGMAX;
    if (extremes || !is_extreme) reduction.statistics.push_back(static_cast<v1::Statistic>(i));
  }
  return reduction;
}

std::vector<double> NumbersOf(const v1::ReduceResult& result) {
  std::vector<double> numbers;
  for (const v1::StatisticValue& value : result.statistics()) {
    numbers.push_back(value.has_real() ? value.real() : std::stod(value.integer()));
  }
  return numbers;
}

void ExpectOracle(const Reduction& reduction, std::span<const double> found,
                  std::span<const double> values) {
  const Oracle oracle(values, reduction.ddof);
  for (const v1::Statistic statistic : reduction.statistics) {
    for (const double probability :
         statistic >= STATISTIC_QUANTILE ? reduction.probabilities : std::vector{0.0}) {
      const auto exact = static_cast<double>(oracle.Of(statistic, probability));
      ASSERT_FALSE(found.empty());
      const double got = found.front();
      found = found.subspan(1);
      // Even a long double's product overflows on the way.
      if (statistic == STATISTIC_PRODUCT && values.size() > 1000 && !std::isnormal(exact)) continue;
      const double tolerance =
          (statistic == STATISTIC_QUANTILE ? 1e-15 : 1e-11) * std::max(std::abs(exact), 1.0);
      ASSERT_TRUE(std::isnan(exact) ? std::isnan(got)
                                    : got == exact || std::abs(got - exact) <= tolerance)
          << v1::Statistic_Name(statistic) << " " << probability << " of " << values.size()
          << " values: " << got << ", not " << exact;
    }
  }
}

void Reducing::Upload(const std::string& name, client::Values values, const client::Shape& shape) {
  Must(client_.UploadArray(name, values, shape));
  Must(cpu_.UploadArray(name, values, shape));
}

absl::StatusOr<Reduced> Reducing::Try(const client::Source& source, const client::Origin& origin,
                                      uint64_t count, const Reduction& reduction) {
  absl::StatusOr<Reduced> found = client_.Reduce(source, origin, count, reduction);
  if (BackendUnderTest() == "cpu") return found;
  const absl::StatusOr<Reduced> expected = cpu_.Reduce(source, origin, count, reduction);
  EXPECT_EQ(found.status().message(), expected.status().message());
  EXPECT_TRUE(!found.ok() || !expected.ok() || BitsOf(*found) == BitsOf(*expected))
      << "the CPU has other bits";
  return found;
}

absl::StatusOr<Reduced> Reducing::TryArray(const std::string& array, const Reduction& reduction) {
  return Try(client::Elements(array), client::FromIndex(0),
             client::ElementsOf(Must(client_.GetArray(array)).shape), reduction);
}

Reduced Reducing::Of(const std::string& array, const Reduction& reduction) {
  return Must(TryArray(array, reduction));
}

std::string Reducing::ErrorOf(const std::string& array, const Reduction& reduction) {
  return std::string(TryArray(array, reduction).status().message());
}

}  // namespace variate::testing
