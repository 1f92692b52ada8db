// All arithmetic here is written out, since a library's bits would depend on the machine.
#include "kernels/mcmc/metric.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace variate::mcmc {
namespace {

// Row-major.
using Matrix = std::vector<double>;

constexpr double kRidge = 1e-13;
constexpr int kMaxSweeps = 12;

Matrix Centred(std::span<const double> rows, size_t n) {
  std::vector<double> sums(n);
  for (size_t i = 0; i < rows.size(); ++i) sums[i % n] += rows[i];
  Matrix centred(rows.begin(), rows.end());
  const auto count = static_cast<double>(rows.size()) / static_cast<double>(n);
  for (size_t i = 0; i < rows.size(); ++i) centred[i] -= sums[i % n] / count;
  return centred;
}

// The mean of each row's product with itself.
Matrix MeanSquare(const Matrix& rows, size_t n) {
  Matrix square(n * n);
  for (const double* row = rows.data(); row != rows.data() + rows.size(); row += n) {
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j <= i; ++j) square[i * n + j] += row[i] * row[j];
    }
  }
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      square[j * n + i] = square[i * n + j] /=
          static_cast<double>(rows.size()) / static_cast<double>(n);
    }
  }
  return square;
}

Matrix TimesLower(const Matrix& rows, const Matrix& lower, size_t n) {
  Matrix product(rows.size());
  for (size_t first = 0; first < rows.size(); first += n) {
    for (size_t k = 0; k < n; ++k) {
      for (size_t j = 0; j <= k; ++j) product[first + j] += rows[first + k] * lower[k * n + j];
    }
  }
  return product;
}

Matrix Cholesky(const Matrix& a, size_t n) {
  Matrix lower(n * n);
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      double rest = a[i * n + j];
      for (size_t k = 0; k < j; ++k) rest -= lower[i * n + k] * lower[j * n + k];
      lower[i * n + j] =
          i == j ? std::sqrt(std::max(rest, kRidge * a[i * n + i])) : rest / lower[j * n + j];
    }
  }
  return lower;
}

// By Jacobi's rotations. Leaves the eigenvalues on the diagonal, and gives the vectors as rows.
Matrix Diagonalize(Matrix& a, size_t n) {
  Matrix vectors = Metric::Identity(n, true).root;
  bool rotated = true;
  for (int sweep = 0; sweep < kMaxSweeps && std::exchange(rotated, false); ++sweep) {
    for (size_t p = 0; p < n; ++p) {
      for (size_t q = p + 1; q < n; ++q) {
        const double off = a[p * n + q];
        if (!(off * off > 1e-8 * std::abs(a[p * n + p] * a[q * n + q]))) continue;
        rotated = true;
        const double ratio = (a[q * n + q] - a[p * n + p]) / (2 * off);
        const double t =
            std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(ratio * ratio + 1));
        const double c = 1 / std::sqrt(t * t + 1);
        const auto rotate = [c, s = t * c](double& x, double& y) {
          y = s * std::exchange(x, c * x - s * y) + c * y;
        };
        for (size_t k = 0; k < n; ++k) rotate(a[k * n + p], a[k * n + q]);
        for (size_t k = 0; k < n; ++k) rotate(a[p * n + k], a[q * n + k]);
        for (size_t k = 0; k < n; ++k) rotate(vectors[p * n + k], vectors[q * n + k]);
      }
    }
  }
  return vectors;
}

}  // namespace

Metric Metric::Identity(size_t dimensions, bool is_dense) {
  Metric metric = {std::vector<double>(is_dense ? dimensions * dimensions : dimensions)};
  for (size_t i = 0; i < dimensions; ++i) metric.root[is_dense ? i * dimensions + i : i] = 1;
  return metric;
}

std::optional<Metric> FitMetric(std::span<const double> positions,
                                std::span<const double> gradients, size_t dimensions, bool is_dense,
                                double most_growth) {
  const size_t n = dimensions;
  const Matrix x = Centred(positions, n);
  const Matrix g = Centred(gradients, n);
  const auto count = static_cast<double>(x.size()) / static_cast<double>(n);
  Metric metric = {{}, 1};
  // The positions' spread in the new units, from the product of the two variances.
  const auto spread_of = [&](double product) {
    const double spread = std::max(std::sqrt(std::sqrt(std::abs(product))), 1 / most_growth);
    metric.reach = std::max(metric.reach, spread);
    return spread;
  };
  if (is_dense) {
    const Matrix lower = Cholesky(MeanSquare(x, n), n);
    Matrix whitened = MeanSquare(TimesLower(g, lower, n), n);
    Matrix vectors = Diagonalize(whitened, n);
    for (size_t i = 0; i < n; ++i) {
      const double factor = std::sqrt(static_cast<double>(n)) / spread_of(whitened[i * n + i]);
      for (size_t j = 0; j < n; ++j) vectors[i * n + j] *= factor;
    }
    metric.root = TimesLower(lower, Cholesky(MeanSquare(vectors, n), n), n);
  } else {
    for (size_t j = 0; j < n; ++j) {
      double of_x = 0;
      double of_g = 0;
      for (size_t i = j; i < x.size(); i += n) {
        of_x += x[i] * x[i] / count;
        of_g += g[i] * g[i] / count;
      }
      metric.root.push_back(std::sqrt(of_x) / spread_of(of_x * of_g));
    }
  }
  for (size_t i = 0; i < n; ++i) {
    if (!(metric.root[is_dense ? i * n + i : i] > 0)) return std::nullopt;
  }
  if (!std::ranges::all_of(metric.root, [](double each) { return std::isfinite(each); })) {
    return std::nullopt;
  }
  return metric;
}

}  // namespace variate::mcmc
