#include "client/exact/sample_check.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/exact/chi_square.h"
#include "client/exact/special_functions.h"

namespace variate::exact {
namespace {

constexpr const char* kMoments[] = {"mean", "variance", "skewness", "kurtosis"};

using Score = std::vector<double>;

// The weighted sum of term(bin).
double Sum(const auto& weights, auto term) {
  double sum = 0;
  for (size_t i = 0; i < weights.size(); ++i) sum += static_cast<double>(weights[i]) * term(i);
  return sum;
}

// By Gram and Schmidt. A distribution on a few values has fewer scores.
std::vector<Score> ScoresOf(const std::vector<long double>& probabilities) {
  Score ranks;
  for (long double before = 0; const long double probability : probabilities) {
    ranks.push_back(static_cast<double>(before + probability / 2 - 0.5));
    before += probability;
  }
  std::vector<Score> scores = {Score(ranks.size(), 1)};
  while (scores.size() <= std::size(kMoments)) {
    Score next = scores.back();
    for (size_t i = 0; i < next.size(); ++i) next[i] *= ranks[i];
    for (const Score& lower : scores) {
      const double overlap = Sum(probabilities, [&](size_t i) { return next[i] * lower[i]; });
      for (size_t i = 0; i < next.size(); ++i) next[i] -= overlap * lower[i];
    }
    const double norm = std::sqrt(Sum(probabilities, [&](size_t i) { return next[i] * next[i]; }));
    if (!(norm > 1e-6)) break;
    for (double& value : next) value /= norm;
    scores.push_back(std::move(next));
  }
  scores.erase(scores.begin());
  return scores;
}

// For a sum of terms with mean 0 and variance 1. Where rare terms are large, it is far from normal,
// so both tails are taken to be those of a gamma distribution that is as skewed as such terms can
// make it.
Finding TestSum(std::string test, double sum, double terms, double third, double fourth) {
  const double z = sum / std::sqrt(terms);
  const double shape = 4 * terms / std::max({third * third, fourth - 3, 1e-6});
  const double ratio = 1 + std::abs(z) / std::sqrt(shape);
  // Wilson and Hilferty's cube root is as good at large shapes, and far quicker.
  const long double tail =
      shape < 50 ? 1 - GammaBelow(shape, shape * ratio)
                 : NormalBelow(3 * std::sqrt(shape) * (1 - 1 / (9 * shape) - std::cbrt(ratio)));
  return {std::move(test), absl::StrFormat("%+.2f standard errors", z),
          std::clamp(2 * static_cast<double>(tail), 0.0, 1.0)};
}

}  // namespace

SampleCheck::SampleCheck(Below below, Dtype dtype, uint64_t count)
    : below_(std::move(below)),
      dtype_(dtype),
      partition_(below_, dtype, std::max(0.5 * std::pow(count, -0.4), 0.002), 1e-5, IsReal(dtype)),
      scores_(ScoresOf(partition_.probabilities())),
      counts_(partition_.probabilities().size()) {}

void SampleCheck::Add(std::span<const std::byte> values) {
  VisitDtype(dtype_, [&]<typename T>(T value) {
    for (size_t at = 0; at < values.size(); at += sizeof(T)) {
      std::memcpy(&value, &values[at], sizeof(T));
      not_finite_ += !std::isfinite(value);
      if (value < lowest_) lowest_ = value;
      if (value > highest_) highest_ = value;
    }
  });
  for (const uint32_t bin : partition_.BinsOf(values)) {
    ++count_;
    ++counts_[bin];
    double score = scores_.empty() ? 0 : scores_[0][bin];
    for (size_t lag = 0; lag < kLags; ++lag) products_[lag] += score * recent_[lag];
    for (double& recent : recent_) std::swap(score, recent);
    const double size = scores_.size() < 2 ? 0 : scores_[1][bin];
    size_products_ += size * std::exchange(recent_size_, size);
  }
}

std::vector<Finding> SampleCheck::Finish() const {
  std::vector<Finding> findings;
  TestRange(findings);
  TestFit(findings);
  TestScores(findings);
  for (Finding& finding : findings) {
    finding.passed = finding.p >= kFalseAlarm / static_cast<double>(findings.size());
  }
  return findings;
}

void SampleCheck::TestRange(std::vector<Finding>& findings) const {
  uint64_t in_gaps = 0;
  for (size_t i = 1; i + 1 < counts_.size(); ++i) {
    if (partition_.probabilities()[i] == 0) in_gaps += counts_[i];
  }
  if (const uint64_t impossible = std::max(not_finite_, in_gaps); impossible > 0) {
    findings.push_back({"range", absl::StrCat(impossible, " impossible numbers"), 0});
    return;
  }
  // Numbers that were written with six digits may have been rounded onto a bound.
  const long double slack = 2e-6L * (partition_.Quantile(0.75) - partition_.Quantile(0.25));
  const long double within = IsReal(dtype_) ? slack : 0;
  const long double rarest =
      std::min(AtMost(below_, dtype_, lowest_ + within), 1 - below_(highest_ - within));
  findings.push_back({"range", absl::StrFormat("%g to %g", lowest_, highest_),
                      static_cast<double>(std::clamp(2 * rarest * count_, 0.0L, 1.0L))});
}

void SampleCheck::TestFit(std::vector<Finding>& findings) const {
  const auto [statistic, degrees, tail] = TestCounts(counts_, partition_.probabilities());
  if (degrees == 0) return;
  // Counts can also be too even. With a few bins, that is no surprise.
  const double p = degrees < 10 ? tail : 2 * std::min(tail, 1 - tail);
  findings.push_back(
      {"fit", absl::StrFormat("chi-square %.1f on %d degrees", statistic, degrees), p});
}

void SampleCheck::TestScores(std::vector<Finding>& findings) const {
  const auto count = static_cast<double>(count_);
  const auto moment = [&](size_t degree, int power) {
    return Sum(partition_.probabilities(), [&, &score = scores_[degree]](size_t i) {
      return score[i] * score[i] * score[i] * (power == 4 ? score[i] : 1);
    });
  };
  for (size_t degree = 0; degree < scores_.size(); ++degree) {
    const double sum = Sum(counts_, [&](size_t i) { return scores_[degree][i]; });
    findings.push_back(TestSum(kMoments[degree], sum, count, moment(degree, 3), moment(degree, 4)));
  }
  const auto correlate = [&](std::string test, size_t degree, double products, size_t lag) {
    if (degree >= scores_.size()) return;
    findings.push_back(TestSum(std::move(test), products, count - static_cast<double>(lag),
                               std::pow(moment(degree, 3), 2), std::pow(moment(degree, 4), 2)));
  };
  for (size_t lag = 1; lag <= kLags; ++lag) {
    correlate(absl::StrCat("correlation at lag ", lag), 0, products_[lag - 1], lag);
  }
  correlate("correlation of squares", 1, size_products_, 1);
}

}  // namespace variate::exact
