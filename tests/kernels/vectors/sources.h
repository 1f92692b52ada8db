// Shorthands for distributions that take lists.
#ifndef VARIATE_TESTS_KERNELS_VECTORS_SOURCES_H_
#define VARIATE_TESTS_KERNELS_VECTORS_SOURCES_H_

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/kernels/backends.h"

namespace variate {

using Reals = std::vector<double>;

inline Reals Tabulated(size_t size, const std::function<double(size_t)>& at) {
  Reals values(size);
  for (size_t i = 0; i < size; ++i) values[i] = at(i);
  return values;
}

inline DistributionSource With(DistributionSource source, const std::string& name, Reals list) {
  source.lists[name] = std::make_shared<Reals>(std::move(list));
  return source;
}

inline DistributionSource As(Dtype dtype, DistributionSource source) {
  source.dtype = dtype;
  return source;
}

inline DistributionSource CategoricalOf(Reals p) {
  return With(Source("categorical", {}), "p", std::move(p));
}

inline DistributionSource DirichletOf(Reals alpha) {
  return With(Source("dirichlet", {}), "alpha", std::move(alpha));
}

inline DistributionSource MultinomialOf(int64_t n, Reals pvals) {
  return With(Source("multinomial", {{"n", absl::int128(n)}}), "pvals", std::move(pvals));
}

inline DistributionSource ColorsOf(Reals colors, int64_t nsample) {
  return With(Source("multivariate_hypergeometric", {{"nsample", absl::int128(nsample)}}), "colors",
              std::move(colors));
}

inline DistributionSource NormalOf(Reals mean, Reals cov) {
  return With(With(Source("multivariate_normal", {}), "mean", std::move(mean)), "cov",
              std::move(cov));
}

// With mean 0.
inline DistributionSource NormalOf(size_t size, const std::function<double(double)>& at_distance) {
  return NormalOf(Reals(size), Tabulated(size * size, [&](size_t i) {
                    const size_t row = i / size;
                    const size_t column = i % size;
                    return at_distance(row < column ? column - row : row - column);
                  }));
}

inline DistributionSource PermutationOf(int64_t x) {
  return Source("permutation", {{"x", absl::int128(x)}});
}

inline DistributionSource ChoiceOf(int64_t a, int64_t size, bool replace, Reals p = {}) {
  DistributionSource source = Source(
      "choice", {{"a", absl::int128(a)}, {"size", absl::int128(size)}, {"replace", replace}});
  return p.empty() ? source : With(source, "p", std::move(p));
}

// The numbers of `count` samples.
template <typename T>
std::vector<T> DrawVectors(Backend& backend, const DistributionSource& source,
                           const Address& address, uint64_t count) {
  const std::vector<std::byte> bytes = DrawBytes(backend, As(kDtypeOf<T>, source), address, count);
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

}  // namespace variate

#endif  // VARIATE_TESTS_KERNELS_VECTORS_SOURCES_H_
