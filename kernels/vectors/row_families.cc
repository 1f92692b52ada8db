#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/vectors/covariance.h"
#include "kernels/vectors/list_families.h"

namespace variate::vectors {
namespace {

// One thread makes a whole sample, which must not take long.
constexpr size_t kMaxParts = 16384;
// Factorising takes the cube of this.
constexpr size_t kMaxNormalParts = 2048;

// Picking each trial beats a binomial draw for each outcome, within these bounds.
constexpr int64_t kMostTalliedPerOutcome = 32;
// A GPU counts them in 16 bits.
constexpr int64_t kMostTallied = (1 << 16) - 1;

// How far probabilities may add up past 1, as in NumPy.
constexpr double kSumTolerance = 1e-12;

constexpr int64_t kMostCounted = (int64_t{1} << 53) - 1;
constexpr double kCountCost = 40;

int64_t ReadTotal(ArgumentReader& reader, const char* name) {
  return reader.Whole(
      name, 0,
      reader.dtype() == Dtype::kInt32 ? std::numeric_limits<int32_t>::max() : kMostCounted);
}

template <typename T>
VectorRecipe DirichletOf(std::span<const double> alpha) {
  const auto [least, largest] = std::ranges::minmax(alpha);
  const double unit = std::min(largest, 1.0);
  // The weights lie near the top of a float's range, so one underflows before its share does only
  // if the gammas add up to less than 2^-77. From a total alpha of 2, 10^-46 of the samples do.
  const double scale = 0x1p100 / std::max(largest, 1.0);
  const bool shifts = largest < 1 && std::accumulate(alpha.begin(), alpha.end(), 0.0) < 2;
  std::vector<typename Dirichlet<T>::Part> parts;
  for (const double each : alpha) {
    parts.push_back({samplers::Gamma<T>::Of(each < 1 ? each + 1 : each, scale),
                     each < 1 ? unit / std::abs(each) : 0});
  }
  const auto size = static_cast<uint32_t>(alpha.size());
  const uint32_t strands = std::min(std::bit_ceil((size - 1) / Dirichlet<T>::kStrandParts + 1),
                                    Dirichlet<T>::kMostStrands);
  const Dirichlet<T> sampler = {.table = nullptr,
                                .size = size,
                                .strand_bits = static_cast<uint32_t>(std::countr_zero(strands)),
                                .strand_pairs = (size - 1) / (2 * strands) + 1,
                                .any_small = least < 1,
                                .shifts = shifts,
                                .halvings = std::min(1 / unit, Format<double>::kMax)};
  // A part costs as much as this many gamma numbers.
  const double gammas = shifts ? 3 : least < 1 ? 2.25 : 1;
  return RecipeFor(sampler, kDtypeOf<T>, gammas * samplers::Gamma<T>::kCost * size, parts);
}

template <typename T>
VectorRecipe NormalOf(std::span<const double> mean, const Factor& factor) {
  constexpr uint32_t kPadding = MultivariateNormal<T>::kPadding;
  const auto size = static_cast<uint32_t>(mean.size());
  const auto padded = [](uint32_t count) { return (count + kPadding - 1) / kPadding * kPadding; };
  const MultivariateNormal<T> sampler = {
      nullptr, size, padded(size), static_cast<uint32_t>(factor.columns.size()), factor.triangular};
  std::vector<T> table(size_t{padded(sampler.rank) + 1} * sampler.stride);
  // A mean of -0 would show the sign of a sum of zeros.
  std::ranges::transform(mean, table.begin(), [](double x) { return static_cast<T>(x) + T{0}; });
  for (size_t k = 0; k < sampler.rank; ++k) {
    std::ranges::copy(factor.columns[k], table.begin() + (k + 1) * sampler.stride);
  }
  constexpr double kProductsPerCost = 48;
  const double products = sampler.rank * (factor.triangular ? 0.5 : 1);
  return RecipeFor(sampler, kDtypeOf<T>,
                   samplers::Normal<T>::kCost * (2 + products / kProductsPerCost) * size, table);
}

void CheckCovariance(ArgumentReader& reader, std::span<const double> mean,
                     std::span<const double> covariance) {
  const size_t size = mean.size();
  for (size_t i = 0; i < size; ++i) {
    const double variance = covariance[i * size + i];
    const Refusal refusal = reader.dtype() == Dtype::kFloat32
                                ? Normal<float>{mean[i], std::sqrt(variance)}.Check()
                                : Normal<double>{mean[i], std::sqrt(variance)}.Check();
    if (!refusal) continue;
    const bool of_mean = refusal.parameter == std::string_view("loc");
    reader.RefuseElement(of_mean ? "mean" : "cov", of_mean ? i : i * size + i, refusal.requirement);
  }
  for (size_t i = 0; i < covariance.size(); ++i) {
    if (!std::isfinite(covariance[i])) reader.RefuseElement("cov", i, "be a finite number");
  }
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < i; ++j) {
      const double unit = std::sqrt(covariance[i * size + i]) * std::sqrt(covariance[j * size + j]);
      if (std::abs(covariance[i * size + j] - covariance[j * size + i]) >
          kCorrelationTolerance * unit) {
        return reader.RefuseElement(
            "cov", i * size + j,
            absl::StrCat("equal cov[", j * size + i, "], since the matrix must be symmetric"));
      }
    }
  }
}

// 1 less the sum of all but the last, by Neumaier's summation.
double LeftForLast(std::span<const double> probabilities) {
  double left = 1;
  double lost = 0;
  for (const double p : probabilities.first(probabilities.size() - 1)) {
    const double next = left - p;
    lost += std::abs(left) >= p ? (left - next) - p : left - (next + p);
    left = next;
  }
  return left + lost;
}

// Each weight, and the sum of those after it.
std::vector<Multinomial::Part> WithLaterSums(std::span<const double> weights) {
  std::vector<Multinomial::Part> parts(weights.size());
  double later = 0;
  for (size_t i = weights.size(); i-- > 0; later += weights[i]) parts[i] = {weights[i], later};
  return parts;
}

}  // namespace

Prepared PrepareDirichlet(ArgumentReader& reader) {
  const std::span<const double> alpha = ReadWeights(reader, "alpha", kMaxParts);
  const bool narrow = reader.dtype() == Dtype::kFloat32;
  for (size_t i = 0; i < alpha.size(); ++i) {
    if (alpha[i] > (narrow ? 1e30 : 1e300)) {
      reader.RefuseElement("alpha", i, "be at most 1e300 (1e30 for float32)");
    }
  }
  ABSL_RETURN_IF_ERROR(reader.Finish());
  return narrow ? DirichletOf<float>(alpha) : DirichletOf<double>(alpha);
}

Prepared PrepareMultinomial(ArgumentReader& reader) {
  const int64_t trials = ReadTotal(reader, "n");
  const std::span<const double> given = reader.List("pvals", kMaxParts);
  for (size_t i = 0; i < given.size(); ++i) {
    if (!(given[i] >= 0 && given[i] <= 1)) reader.RefuseElement("pvals", i, "be between 0 and 1");
  }
  const double left = given.empty() ? 0 : LeftForLast(given);
  if (left < -kSumTolerance) reader.Refuse("pvals", "add up to at most 1, but for the last");
  ABSL_RETURN_IF_ERROR(reader.Finish());
  std::vector<double> weights(given.begin(), given.end());
  // Where the two differ by rounding alone, the last is taken as given: a 0 stays impossible.
  if (std::abs(left - weights.back()) > kSumTolerance) weights.back() = std::max(left, 0.0);

  const auto size = static_cast<uint32_t>(weights.size());
  if (trials <= std::min(kMostTalliedPerOutcome * size, kMostTallied)) {
    std::vector<uint32_t> cells;
    const Tally tally = {WeightedPicker(weights, cells), size, static_cast<uint32_t>(trials)};
    return RecipeFor(tally, reader.dtype(), 2.0 * tally.trials + size, cells);
  }
  std::vector<Multinomial::Part> parts = WithLaterSums(weights);
  for (auto& [own, later] : parts) {
    const double both = own + later;
    own = both > 0 ? own / both : 0;
    later = both > 0 ? later / both : 0;
  }
  return RecipeFor(Multinomial{nullptr, size, trials}, reader.dtype(), kCountCost * size, parts);
}

Prepared PrepareMultivariateHypergeometric(ArgumentReader& reader) {
  const std::span<const double> colors = reader.List("colors", kMaxParts);
  const int64_t taken = ReadTotal(reader, "nsample");
  double items = 0;
  for (size_t i = 0; i < colors.size(); ++i) {
    items += colors[i];
    if (!(colors[i] >= 0 && colors[i] == std::floor(colors[i]) && items < 0x1p53)) {
      reader.RefuseElement("colors", i, "be a whole number from 0, and keep the sum below 2^53");
    }
  }
  if (static_cast<double>(taken) > items) reader.Refuse("nsample", "be at most the sum of colors");
  ABSL_RETURN_IF_ERROR(reader.Finish());
  const auto size = static_cast<uint32_t>(colors.size());
  return RecipeFor(MultivariateHypergeometric{nullptr, size, taken}, reader.dtype(),
                   2 * kCountCost * size, WithLaterSums(colors));
}

Prepared PrepareMultivariateNormal(ArgumentReader& reader) {
  const std::span<const double> mean = reader.List("mean", kMaxNormalParts);
  const std::span<const double> covariance = reader.List("cov", kMaxNormalParts * kMaxNormalParts);
  if (const size_t entries = mean.size() * mean.size(); covariance.size() != entries) {
    reader.Refuse("cov", absl::StrCat("have ", entries, ", the square of mean's ", mean.size()));
  } else {
    CheckCovariance(reader, mean, covariance);
  }
  ABSL_RETURN_IF_ERROR(reader.Finish());
  const std::optional<Factor> factor = Factorise(covariance, mean.size());
  if (!factor) {
    reader.Refuse("cov", "be positive semidefinite, to within 1e-8 in the correlations");
    return reader.Finish();
  }
  return reader.dtype() == Dtype::kFloat32 ? NormalOf<float>(mean, *factor)
                                           : NormalOf<double>(mean, *factor);
}

}  // namespace variate::vectors
