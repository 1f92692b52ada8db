// Uniform numbers with the bits of other libraries', which make them from one word of the engine.
#ifndef VARIATE_DISTRIBUTIONS_WORD_UNIFORM_H_
#define VARIATE_DISTRIBUTIONS_WORD_UNIFORM_H_

#include "variate/distributions/uniform.h"

namespace variate::samplers {

// As a float it is cuRAND's: the middle of the word's cell, rounded, so in (0, 1]. As a double it
// is SciPy's Sobol point: the cell's lower end.
template <typename T>
struct WordUniform {
  using Value = T;
  static constexpr int kWords = 1;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = sizeof(T) / 4;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    using V = LanesFor<T, Words>;
    const V unit = Fma(Convert<T>(words.Next()), V(T{0x1p-32}), V(kCentres ? T{0x1p-33} : T{0}));
    return {Max(Min(Fma(unit, V(width), V(low)), V(highest)), V(lowest))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    return Try(tables, words).value;
  }

  // The float's open end is the lower one.
  VARIATE_INLINE static WordUniform Of(const Uniform<T>& usual) {
    const T width = Mul(usual.step, 1 / usual.kStep);
    if (!kCentres || width == 0) return {usual.lowest, width, usual.lowest, usual.highest};
    return {usual.lowest, width, NextUp(usual.lowest), NextUp(usual.highest)};
  }

  static constexpr bool kCentres = sizeof(T) == 4;

  T low;
  T width;
  T lowest;
  T highest;
};

}  // namespace variate::samplers

#endif  // VARIATE_DISTRIBUTIONS_WORD_UNIFORM_H_
