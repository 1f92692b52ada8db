// Builds the table of `QuantileRows`, on the host.
#ifndef VARIATE_DISTRIBUTIONS_ROW_FITTER_H_
#define VARIATE_DISTRIBUTIONS_ROW_FITTER_H_

#include "variate/distributions/quantile_rows.h"
#include "variate/math/exact.h"

#ifndef __CUDACC_RTC__
#include <vector>

namespace variate::samplers {

// Fits `f` from 0 to `width` at Chebyshev's nodes. Returns false if the cubic is not right to 2^-22
// of the value, or of `start` times its slope, which is what rounding the key costs anyway.
inline bool FitCubic(const auto& f, double start, double width, uint32_t* terms) {
  constexpr double kNodes[] = {0.0381, 0.3087, 0.6913, 0.9619};
  double c[4];
  for (int i = 0; i < 4; ++i) c[i] = f(Mul(kNodes[i], width));
  // Newton's divided differences, and from them the powers.
  for (int order = 1; order < 4; ++order) {
    for (int i = 3; i >= order; --i)
      c[i] = (c[i] - c[i - 1]) / Mul(kNodes[i] - kNodes[i - order], width);
  }
  for (int node = 2; node >= 0; --node) {
    for (int i = node; i < 3; ++i) c[i] -= Mul(Mul(kNodes[node], width), c[i + 1]);
  }
  for (int i = 0; i < 4; ++i) {
    if (!(Abs(c[i]) <= Format<float>::kMax)) return false;
    terms[i] = BitCast<uint32_t>(static_cast<float>(c[i]));
    c[i] = BitCast<float>(terms[i]);
  }
  // The error is largest at the ends.
  for (const double t : {0.0, width}) {
    const double exact = f(t);
    const double allowed = Mul(Max(Abs(exact), Abs(Mul(c[1], start))), 0x1p-22);
    if (!(Abs(Horner(t, c[0], c[1], c[2], c[3]) - exact) <= allowed)) return false;
  }
  return true;
}

// Calls `use` with a sampler whose `cells` live only until it returns, or with `otherwise` if the
// quantile is too steep or too flat for cubics.
template <typename Quantile>
auto WithRows(const Quantile& quantile, const auto& otherwise, auto use) {
  using Sampler = QuantileRows<Quantile>;
  // Rounding a row's constant shifts all its values alike, which would show among few floats.
  const double spread = quantile.At(-0.25) - quantile.At(0.25);
  if (!(Abs(quantile.At(0.5)) < Mul(spread, 32.0))) return use(otherwise);
  std::vector<uint32_t> cells(Sampler::cell_count());
  for (size_t row = 0; row < kQuantileRows; ++row) {
    const auto key = [&](size_t number) -> double {
      return BitCast<float>(kFirstQuantileRow + static_cast<uint32_t>(number << kQuantileRowShift));
    };
    const double start = key(row);
    const double words_per_key = row < kQuantileRows / 2 ? 1 / Sampler::kMirror : 1;
    const auto at = [&](double t) {
      const double folded = Mul(Mul(start + t, words_per_key) + 0.5, 0x1p-32);
      return quantile.At(WithinReach(folded, 0.5));
    };
    const double first = Abs(Mul(start, words_per_key));
    // The words next to the median round to it.
    if (first == 0x1p31) cells[4 * row] = BitCast<uint32_t>(static_cast<float>(at(0)));
    if (first < Sampler::kLeast || first >= 0x1p31) continue;
    if (!FitCubic(at, start, key(row + 1) - start, &cells[4 * row])) return use(otherwise);
  }
  return use(Sampler{cells.data(), quantile});
}

}  // namespace variate::samplers
#endif  // __CUDACC_RTC__

#endif  // VARIATE_DISTRIBUTIONS_ROW_FITTER_H_
