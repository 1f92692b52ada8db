#include "kernels/mcmc/convergence.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/status/status_macros.h"
#include "variate/distributions/gaussian.h"
#include "variate/math/functions.h"

namespace variate::mcmc {
namespace {

using Series = std::vector<double>;

// Further lags come all at once, from a Fourier transform.
constexpr size_t kDirectLags = 48;
// So many are sorted in some milliseconds.
constexpr size_t kSortedAtOnce = size_t{1} << 17;

double MeanOf(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double MeanSquareAbout(std::span<const double> values, double centre) {
  double sum = 0;
  for (const double value : values) sum += (value - centre) * (value - centre);
  return sum / static_cast<double>(values.size());
}

// Radix 2. The library's own sines keep the bits alike on every machine.
void Transform(Series& real, Series& imaginary) {
  const size_t n = real.size();
  for (size_t i = 1, j = 0; i < n; ++i) {
    for (size_t bit = n / 2; ((j ^= bit) & bit) == 0;) bit /= 2;
    if (i >= j) continue;
    std::swap(real[i], real[j]);
    std::swap(imaginary[i], imaginary[j]);
  }
  for (size_t half = 1; half < n; half *= 2) {
    for (size_t k = 0; k < half; ++k) {
      const auto turn = SinCosPi(static_cast<double>(k) / static_cast<double>(half));
      for (size_t a = k, b = k + half; a < n; a += 2 * half, b += 2 * half) {
        const double x = real[b] * turn.cos - imaginary[b] * turn.sin;
        const double y = real[b] * turn.sin + imaginary[b] * turn.cos;
        real[b] = std::exchange(real[a], real[a] + x) - x;
        imaginary[b] = std::exchange(imaginary[a], imaginary[a] + y) - y;
      }
    }
  }
}

// An even number of chains, each about its own mean.
class Deviations {
 public:
  Deviations(Series values, size_t draws) : values_(std::move(values)), draws_(draws) {
    Series means;
    for (size_t first = 0; first < values_.size(); first += draws) {
      const std::span chain = std::span(values_).subspan(first, draws);
      means.push_back(MeanOf(chain));
      for (double& value : chain) value -= means.back();
    }
    const auto chains = static_cast<double>(means.size());
    const auto n = static_cast<double>(draws);
    const double own = Autocovariance(0);
    within_ = own * n / (n - 1);
    pooled_ = own + MeanSquareAbout(means, MeanOf(means)) * chains / (chains - 1);
  }

  double RHat() const { return std::sqrt(pooled_ / within_); }

  // By Geyer's initial monotone sequence.
  double EffectiveSize() {
    const auto size = static_cast<double>(values_.size());
    if (pooled_ == 0) return size;
    const auto correlation = [&](size_t lag) {
      return 1 - (within_ - Autocovariance(lag)) / pooled_;
    };
    double even = 1;
    double pair = even + correlation(1);
    double least = pair;
    double time = -1;
    for (size_t lag = 2; lag + 2 < draws_ && pair > 0; lag += 2) {
      least = std::min(least, pair);
      time += 2 * least;
      even = correlation(lag);
      pair = even + correlation(lag + 1);
    }
    if (even > 0 || pair >= 0) time += even;
    return size / std::max(time, 1 / Log10(size));
  }

 private:
  double Autocovariance(size_t lag) {
    if (lag >= kDirectLags && all_lags_.empty()) FindAllLags();
    double sum = lag >= kDirectLags ? all_lags_[lag] : 0;
    for (size_t first = 0; first < values_.size() && lag < kDirectLags; first += draws_) {
      const double* chain = &values_[first];
      sum += DotProduct({chain + lag, chain + draws_}, chain);
    }
    return sum / static_cast<double>(values_.size());
  }

  // Two chains share a transform: the real part of the result is the sum of theirs.
  void FindAllLags() {
    const size_t n = std::bit_ceil(2 * draws_);
    all_lags_.resize(n);
    for (size_t first = 0; first < values_.size(); first += 2 * draws_) {
      Series real(n);
      Series imaginary(n);
      std::copy_n(&values_[first], draws_, real.begin());
      std::copy_n(&values_[first + draws_], draws_, imaginary.begin());
      Transform(real, imaginary);
      for (size_t i = 0; i < n; ++i) {
        all_lags_[i] += (real[i] * real[i] + imaginary[i] * imaginary[i]) / static_cast<double>(n);
      }
    }
    Series imaginary(n);
    Transform(all_lags_, imaginary);
  }

  Series values_;
  size_t draws_;
  Series all_lags_;
  double within_ = 0;
  double pooled_ = 0;
};

double NormalQuantileOf(double probability) {
  using Quantile = samplers::NormalQuantile<double>;
  const double tail = std::min(probability, 1 - probability);
  const double size = tail * (1 << Quantile::kTailBits) >= 1 ? Quantile::Near(0, tail).value
                                                             : samplers::FarNormalQuantile(tail);
  return std::copysign(size, probability - 0.5);
}

Series Mapped(Series values, auto function) {
  for (double& value : values) value = function(value);
  return values;
}

template <typename Item>
absl::Status Sort(std::span<Item> items, absl::FunctionRef<absl::Status()> go_on) {
  if (items.size() <= kSortedAtOnce) {
    std::sort(items.begin(), items.end());
    return go_on();
  }
  const std::span first = items.first(items.size() / 2);
  ABSL_RETURN_IF_ERROR(Sort(first, go_on));
  ABSL_RETURN_IF_ERROR(Sort(items.subspan(first.size()), go_on));
  std::inplace_merge(items.begin(), first.end(), items.end());
  return go_on();
}

}  // namespace

double DotProduct(std::span<const double> a, const double* b) {
  constexpr size_t kSums = 8;
  double sums[kSums] = {};
  size_t i = 0;
  for (; i + kSums <= a.size(); i += kSums) {
#pragma GCC unroll 8
    for (size_t j = 0; j < kSums; ++j) sums[j] += a[i + j] * b[i + j];
  }
  for (; i < a.size(); ++i) sums[0] += a[i] * b[i];
  return std::accumulate(sums, sums + kSums, 0.0);
}

double QuantileOf(std::span<const double> sorted, double probability) {
  const double place = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(place);
  const double gap = sorted[std::min(below + 1, sorted.size() - 1)] - sorted[below];
  return sorted[below] + (place - static_cast<double>(below)) * gap;
}

Diagnoser::Diagnoser(size_t chains, size_t draws) : draws_(draws) {
  const size_t size = chains * (draws / 2 * 2);
  for (size_t twice = 0; twice < 2 * size - 1; ++twice) {
    scores_.push_back(NormalQuantileOf((static_cast<double>(twice) / 2 + 0.625) /
                                       (static_cast<double>(size) + 0.25)));
  }
}

// Each half of a chain is one. An odd draw in the middle is left out.
Series Diagnoser::Split(std::span<const double> values) const {
  Series halves;
  for (auto first = values.begin(); first != values.end();
       first += std::ssize(values.first(draws_))) {
    const std::span chain(first, draws_);
    for (const std::span half : {chain.first(draws_ / 2), chain.last(draws_ / 2)}) {
      halves.insert(halves.end(), half.begin(), half.end());
    }
  }
  return halves;
}

Series Diagnoser::NormalScores(std::vector<Ranked> ranked) const {
  Series scores(ranked.size());
  if (draws_ % 2 != 0) {
    std::erase_if(ranked, [&](const Ranked& each) { return each.place % draws_ == draws_ / 2; });
  }
  for (size_t first = 0, end = 0; first < ranked.size(); first = end) {
    for (++end; end < ranked.size() && ranked[end].value == ranked[first].value;) ++end;
    for (size_t i = first; i < end; ++i) scores[ranked[i].place] = scores_[first + end - 1];
  }
  return Split(scores);
}

absl::StatusOr<Convergence> Diagnoser::Diagnose(std::span<const double> values,
                                                absl::FunctionRef<absl::Status()> go_on) const {
  std::vector<Ranked> ranked(values.size());
  for (size_t i = 0; i < values.size(); ++i) ranked[i] = {values[i], i};
  ABSL_RETURN_IF_ERROR(Sort(std::span(ranked), go_on));
  Convergence found;
  found.sorted.resize(values.size());
  std::ranges::transform(ranked, found.sorted.begin(), &Ranked::value);
  const Series split = Split(values);
  const size_t half = draws_ / 2;
  Deviations bulk(NormalScores(ranked), half);
  ABSL_RETURN_IF_ERROR(go_on());

  // The distances from the median rise on each side of it.
  const double median = QuantileOf(found.sorted, 0.5);
  const auto middle = std::ranges::lower_bound(ranked, median, {}, &Ranked::value);
  for (Ranked& each : ranked) each.value = std::abs(each.value - median);
  std::reverse(ranked.begin(), middle);
  std::inplace_merge(ranked.begin(), middle, ranked.end());
  const Deviations folded(NormalScores(std::move(ranked)), half);
  const bool is_constant = found.sorted.front() == found.sorted.back();
  found.r_hat = is_constant ? std::numeric_limits<double>::quiet_NaN()
                            : std::fmax(bulk.RHat(), folded.RHat());
  found.ess_bulk = bulk.EffectiveSize();
  ABSL_RETURN_IF_ERROR(go_on());

  const auto of_tail = [&](double probability) {
    const double bound = QuantileOf(found.sorted, probability);
    return Deviations(Mapped(split, [&](double x) { return x <= bound ? 1.0 : 0.0; }), half)
        .EffectiveSize();
  };
  found.ess_tail = std::min(of_tail(0.05), of_tail(0.95));
  ABSL_RETURN_IF_ERROR(go_on());

  Deviations plain(Mapped(split, [&](double x) { return x - median; }), half);
  found.plain_r_hat = plain.RHat();
  found.ess_mean = plain.EffectiveSize();
  if (is_constant) return found;
  ABSL_RETURN_IF_ERROR(go_on());

  const double mean = MeanOf(values);
  const Series squares = Mapped(split, [&](double x) { return (x - mean) * (x - mean); });
  const double variance = MeanOf(squares);
  found.relative_sd_error = MeanSquareAbout(squares, variance) / (4 * variance * variance) /
                            Deviations(squares, half).EffectiveSize();
  return found;
}

}  // namespace variate::mcmc
