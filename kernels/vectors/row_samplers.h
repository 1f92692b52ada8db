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
#include "variate/math/exact.h"
#include "variate/math/function_polynomials.h"

namespace variate::vectors {

// Gamma numbers over their sum. Below alpha = 1 one is gamma(alpha + 1) times 2^(-H / alpha), as in
// `SmallGamma`. Where the sum could vanish, the powers are taken relative to the largest.
//
// The parts are dealt in turn to *strands*, which a GPU's lanes make side by side. A strand's draws
// are consecutive, and it has its own sum. Sum `s + strands() / 2` is added to sum `s`, and so on.
template <typename T>
struct Dirichlet {
  // There are as few strands as hold this many parts each, up to this many strands.
  static constexpr uint32_t kStrandParts = 32;
  static constexpr uint32_t kMostStrands = 32;

  struct alignas(16) Part {
    samplers::Gamma<T> gamma;
    // min(1, the largest alpha) / alpha, or 0 from alpha = 1 up.
    double rate;
  };

  VARIATE_INLINE uint32_t strands() const { return 1u << strand_bits; }
  VARIATE_INLINE uint32_t PartOf(uint32_t strand, uint32_t step) const {
    return (step << strand_bits) + strand;
  }
  // The number of the pair of draws that has the step's.
  VARIATE_INLINE uint32_t PairOf(uint32_t strand, uint32_t step) const {
    return strand * strand_pairs + step / 2;
  }
  VARIATE_INLINE uint32_t DrawOf(uint32_t strand, uint32_t step) const {
    return 2 * PairOf(strand, step) + step % 2;
  }

  VARIATE_INLINE double LeastDecay(const Address& address, const PhiloxKeys& keys,
                                   uint32_t strand) const {
    double least = Format<double>::kInfinity;
    for (uint32_t step = 0; PartOf(strand, step) < size; step += 2) {
      const Pair decays = Decays(address, keys, strand, step);
      least = Min(least, Min(decays.of[0], decays.of[1]));
    }
    return least;
  }

  // Turns the gamma numbers of a strand's parts from `first` to before `end` into weights, and adds
  // those to `sum`. `values` starts at `first`, a multiple of twice the strands. `shift` is the
  // least decay of all strands if `shifts`, or else 0.
  VARIATE_INLINE void Weigh(const Address& address, const PhiloxKeys& keys, double shift,
                            uint32_t strand, uint32_t first, uint32_t end, T* values,
                            double& sum) const {
    if (!any_small) {
      for (uint32_t at = strand; at < end - first; at += strands()) sum += values[at];
      return;
    }
    for (uint32_t step = first >> strand_bits; PartOf(strand, step) < end; step += 2) {
      const Pair decays = Decays(address, keys, strand, step);
      VARIATE_UNROLL
      for (uint32_t i = 0; i < 2; ++i) {
        const uint32_t at = PartOf(strand, step + i) - first;
        if (at < end - first) sum += values[at] = Halved(values[at], decays.of[i] - shift);
      }
    }
  }

  VARIATE_INLINE static T Share(T weight, double inverse_sum) {
    return static_cast<T>(Mul(static_cast<double>(weight), inverse_sum));
  }

  const Part* table;
  uint32_t size;
  uint32_t strand_bits;
  // Half the parts of the longest strand, rounded up.
  uint32_t strand_pairs;
  bool any_small;
  bool shifts;
  // For each unit of decay.
  double halvings;

 private:
  struct Pair {
    double of[2];
  };

  // Of an even step and the next, and infinite past the last part. These draws of two words follow
  // the gammas', which take at most four.
  VARIATE_INLINE Pair Decays(const Address& address, const PhiloxKeys& keys, uint32_t strand,
                             uint32_t step) const {
    Pair decays;
    DrawGroup<samplers::Exponential<double>, 2>(address, keys, PairOf(2 * strands() + strand, step))
        .DrawAll({1}, PlainTables(), decays.of);
    VARIATE_UNROLL
    for (uint32_t i = 0; i < 2; ++i) {
      const uint32_t part = PartOf(strand, step + i);
      decays.of[i] = Mul(decays.of[i], part < size ? table[part].rate : Format<double>::kInfinity);
    }
    return decays;
  }

  // Only the fraction of the power of two is rounded to T.
  VARIATE_INLINE T Halved(T x, double decay) const {
    constexpr bool kNarrow = sizeof(T) == 4;
    const double power = -Min(Mul(decay, halvings), kNarrow ? 1000.0 : 2000.0);
    const double whole = NearestWhole(power, 1.0);
    const auto rest = static_cast<T>(power - whole);
    const double near = Fma(Mul(Exp2Polynomial(rest), rest), x, x);
    return static_cast<T>(kNarrow ? Mul(near, PowerOfTwo(whole)) : TimesPowerOfTwo(near, whole));
  }
};

// Number i is the sum, by `Fma` from 0 and in the order of k, of `Column(k)[i]` times normal draw
// k, and then `Mean()[i]`. Leaving out the zeros of a triangular factor changes no bit.
template <typename T>
struct MultivariateNormal {
  static constexpr uint32_t kPadding = 16;

  VARIATE_INLINE const T* Mean() const { return table; }
  VARIATE_INLINE const T* Column(uint32_t k) const { return table + (k + 1) * stride; }

  const T* table;
  uint32_t size;
  // `size`, padded with zeros to a multiple of kPadding.
  uint32_t stride;
  // Columns of zeros follow these, up to such a multiple.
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
