// The samplers of vectors of numbers, as plain data for the host and the GPU. Each has `size`
// numbers, and a `table` that its backend points at its own copy.
#ifndef VARIATE_KERNELS_VECTORS_ROW_SAMPLERS_H_
#define VARIATE_KERNELS_VECTORS_ROW_SAMPLERS_H_

#include "kernels/vectors/run_blocks.h"
#include "variate/distributions/binomial.h"
#include "variate/distributions/exponential.h"
#include "variate/distributions/gamma.h"
#include "variate/distributions/hypergeometric.h"
#include "variate/distributions/normal.h"

namespace variate::vectors {

// Gamma numbers over their sum. Below alpha = 1 one is gamma(alpha + 1) times 2^(-H / alpha), as in
// `SmallGamma`. If all are, the powers are taken relative to the largest, so the sum cannot vanish.
template <typename T>
struct Dirichlet {
  struct alignas(16) Part {
    samplers::Gamma<T> gamma;
    // min(1, the largest alpha) / alpha, or 0 from alpha = 1 up.
    double rate;
  };

  // The least of the parts' `Decay`.
  VARIATE_INLINE double Shift(RunBlocks& blocks) const {
    double least = all_small ? Format<double>::kInfinity : 0;
    for (uint32_t i = 0; all_small && i < size; ++i) least = Min(least, Decay(blocks, i));
    return least;
  }

  // Turns the gamma numbers of `count` parts from `first` into weights, and adds those to `sum`.
  VARIATE_INLINE void Weigh(RunBlocks& blocks, double shift, uint32_t first, uint32_t count,
                            T* values, double& sum) const {
    for (uint32_t i = 0; i < count; ++i) {
      if (any_small && table[first + i].rate > 0) {
        const double factor = Exp(Mul(Decay(blocks, first + i) - shift, log_per_decay));
        values[i] = static_cast<T>(Mul(static_cast<double>(values[i]), factor));
      }
      sum += values[i];
    }
  }

  VARIATE_INLINE static T Share(T weight, double inverse_sum) {
    return static_cast<T>(Mul(static_cast<double>(weight), inverse_sum));
  }

  // Turns all of a sample's gamma numbers into its values.
  VARIATE_INLINE void Normalise(RunBlocks& blocks, T* values) const {
    double sum = 0;
    Weigh(blocks, Shift(blocks), 0, size, values, sum);
    const double inverse = 1 / sum;
    for (uint32_t i = 0; i < size; ++i) values[i] = Share(values[i], inverse);
  }

  const Part* table;
  uint32_t size;
  bool any_small;
  bool all_small;
  double log_per_decay;

 private:
  // These draws of two words follow the gammas', which take at most four.
  VARIATE_INLINE double Decay(RunBlocks& blocks, uint32_t part) const {
    return Mul(blocks.Draw(samplers::Exponential<double>{1}, 2 * size + part), table[part].rate);
  }
};

// Number i is the sum, by `Fma` from 0 and in the order of k, of `Column(k)[i]` times normal draw
// k, and then `Mean()[i]`. Leaving out the zeros of a triangular factor changes no bit.
template <typename T>
struct MultivariateNormal {
  static constexpr uint32_t kPadding = 16;

  VARIATE_INLINE const T* Mean() const { return table; }
  VARIATE_INLINE const T* Column(uint32_t k) const { return table + (k + 1) * stride; }

  template <typename Tables>
  VARIATE_INLINE static T Standard(RunBlocks& blocks, uint32_t k, const Tables& tables) {
    return blocks.Draw(samplers::Normal<T>{0, 1}, k, tables);
  }

  const T* table;
  uint32_t size;
  // `size`, padded with zeros to a multiple of kPadding.
  uint32_t stride;
  uint32_t rank;
  // Whether column k starts with k zeros.
  bool triangular;
};

// Each count is binomial in the trials that the earlier ones leave.
struct Multinomial {
  // Of the probability that the earlier outcomes leave. The smaller side keeps its digits.
  struct Part {
    double own;
    double later;
  };

  VARIATE_INLINE int64_t Count(Draws& draws, uint32_t i, int64_t left) const {
    const Part part = table[i];
    const double p = Min(part.own, part.later);
    const int64_t count = p > 0 ? draws(Binomial<int64_t>{static_cast<double>(left), p}) : 0;
    return part.own <= part.later ? count : left - count;
  }

  const Part* table;
  uint32_t size;
  int64_t total;
};

// Each count is hypergeometric in the items that are still to be taken.
struct MultivariateHypergeometric {
  // The items of this colour, and of all later ones.
  using Part = Multinomial::Part;

  VARIATE_INLINE int64_t Count(Draws& draws, uint32_t i, int64_t left) const {
    return draws(Hypergeometric<int64_t>{table[i].own, table[i].later, static_cast<double>(left)});
  }

  const Part* table;
  uint32_t size;
  int64_t total;
};

// The counts of one sample of either, in order.
template <typename Sampler>
class Counts {
 public:
  VARIATE_INLINE Counts(const Sampler& sampler, const Address& address)
      : draws_(address), left_(sampler.total) {}

  VARIATE_INLINE int64_t Next(const Sampler& sampler, uint32_t i) {
    const int64_t count =
        left_ == 0 || i + 1 == sampler.size ? left_ : sampler.Count(draws_, i, left_);
    left_ -= count;
    return count;
  }

 private:
  Draws draws_;
  int64_t left_;
};

}  // namespace variate::vectors

#endif  // VARIATE_KERNELS_VECTORS_ROW_SAMPLERS_H_
