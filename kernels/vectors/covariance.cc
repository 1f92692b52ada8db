#include "kernels/vectors/covariance.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace variate::vectors {
namespace {

// Variables with less of their variance left than this are explained by the others. Smaller pivots
// would be rounding errors.
constexpr double kNegligibleForEachRow = 0x1p-52;
// Without pivoting, a pivot below this may have spoilt the later ones.
constexpr double kLeastSafePivot = 1e-6;

// Works on the correlations, so that the variables' units do not matter.
class Cholesky {
 public:
  Cholesky(std::span<const double> covariance, size_t size)
      : covariance_(covariance), deviations_(size), left_(size) {
    for (size_t i = 0; i < size; ++i) {
      deviations_[i] = std::sqrt(covariance[i * size + i]);
      left_[i] = deviations_[i] > 0 ? 1 : 0;
    }
  }

  // The share of each variance that the columns so far leave.
  const std::vector<double>& left() const { return left_; }

  // What they leave of the correlations with `pivot`, for the variables from `first` on.
  std::vector<double> Rest(size_t pivot, size_t first) const {
    const size_t size = left_.size();
    std::vector<double> rest(size);
    for (size_t i = first; i < size; ++i) {
      const double covariance = covariance_[pivot * size + i];
      rest[i] = covariance == 0 ? 0 : covariance / deviations_[pivot] / deviations_[i];
    }
    for (const std::vector<double>& column : columns_) {
      const double weight = column[pivot];
      for (size_t i = first; i < size && weight != 0; ++i) rest[i] -= weight * column[i];
    }
    return rest;
  }

  void Eliminate(size_t pivot, size_t first) {
    std::vector<double> column = Rest(pivot, first);
    const double root = std::sqrt(left_[pivot]);
    for (size_t i = first; i < column.size(); ++i) {
      column[i] /= root;
      left_[i] -= column[i] * column[i];
    }
    column[pivot] = root;
    left_[pivot] = 0;
    columns_.push_back(std::move(column));
  }

  Factor Finish(bool triangular) && {
    for (std::vector<double>& column : columns_) {
      for (size_t i = 0; i < column.size(); ++i) column[i] *= deviations_[i];
    }
    return {std::move(columns_), triangular};
  }

 private:
  std::span<const double> covariance_;
  std::vector<double> deviations_;
  std::vector<double> left_;
  std::vector<std::vector<double>> columns_;
};

}  // namespace

std::optional<Factor> Factorise(std::span<const double> covariance, size_t size) {
  Cholesky plain(covariance, size);
  size_t done = 0;
  for (; done < size && plain.left()[done] > kLeastSafePivot; ++done) plain.Eliminate(done, done);
  if (done == size) return std::move(plain).Finish(true);

  Cholesky pivoted(covariance, size);
  std::vector<bool> eliminated(size);
  while (true) {
    const size_t pivot = std::ranges::max_element(pivoted.left()) - pivoted.left().begin();
    if (!(pivoted.left()[pivot] > kNegligibleForEachRow * static_cast<double>(size))) break;
    pivoted.Eliminate(pivot, 0);
    eliminated[pivot] = true;
  }
  const auto is_small = [](double rest) { return std::abs(rest) <= kCorrelationTolerance; };
  if (!std::ranges::all_of(pivoted.left(), is_small)) return std::nullopt;
  for (size_t i = 0; i < size; ++i) {
    if (!eliminated[i] && !std::ranges::all_of(pivoted.Rest(i, i), is_small)) return std::nullopt;
  }
  return std::move(pivoted).Finish(false);
}

}  // namespace variate::vectors
