// Uniform integers, without bias: Lemire, "Fast random integer generation in an interval" (2019).
#ifndef VARIATE_DISTRIBUTIONS_INTEGERS_H_
#define VARIATE_DISTRIBUTIONS_INTEGERS_H_

#include "variate/distributions/sampler.h"

namespace variate {
namespace samplers {

// `Word` is uint32_t or uint64_t: how many bits an attempt takes.
template <typename T, typename Word>
struct Integers {
  using Value = T;
  static constexpr int kWords = sizeof(Word) / 4;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = kWords == 1 ? 1 : 6;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    using W = LanesFor<Word, Words>;
    const W bits = NextBits<Word>(words);
    const auto product = MulWide(bits, W(size));
    const W above_lowest = product.high | (bits & (size == 0 ? ~Word{0} : Word{0}));
    return {BitCast<T>(Convert<UintOf<T>>(above_lowest) + static_cast<UintOf<T>>(lowest)),
            Holds(product.low >= W(surplus))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    while (true) {
      const auto attempt = Try(tables, words);
      if (attempt.accepted) return attempt.value;
    }
  }

  // `span` is the highest value less the lowest.
  VARIATE_INLINE static Integers Spanning(T lowest, Word span) {
    const Word size = span + 1;
    return {lowest, size, size == 0 ? 0 : (0 - size) % size};
  }

  T lowest;
  // The number of values; 0 for as many as there are words.
  Word size;
  // The number of words that are rejected.
  Word surplus;
};

// The same, but it divides only where a product comes close to being rejected.
template <typename T>
struct DirectIntegers {
  using Value = T;
  static constexpr int kWords = sizeof(T) / 4;
  static constexpr Table kTable = Table::kNone;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    return Integers<T, UintOf<T>>{lowest, span + 1, span + 1}.Try(tables, words);
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    return Integers<T, UintOf<T>>::Spanning(lowest, span).Sample(tables, words);
  }

  T lowest;
  UintOf<T> span;
};

// Inversion: the whole part of the number of values times a uniform number of 128 bits. The first
// word decides unless it straddles two values.
template <typename T>
struct InverseIntegers {
  using Value = T;
  static constexpr int kWords = 1;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = 3;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    using W = typename Words::Word;
    const uint32_t narrow = size >> 32 == 0 ? static_cast<uint32_t>(size) : 0;
    const auto product = MulWide(words.Next(), W(narrow));
    return {BitCast<T>(Convert<UintOf<T>>(product.high) + static_cast<UintOf<T>>(lowest)),
            Holds(product.low < W(0 - narrow))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    const uint64_t first = words.Next();
    const uint64_t high = first << 32 | words.Next();
    const auto product = MulWide(high, size);
    const bool carries = MulWide(NextBits<uint64_t>(words), size).high > ~product.low;
    return static_cast<T>(static_cast<uint64_t>(lowest) +
                          (size == 0 ? high : product.high + carries));
  }

  T lowest;
  // The number of values; 0 for 2^64.
  uint64_t size;
};

}  // namespace samplers

// Both bounds are included. The values of `WithSampler` depend on the bounds, not on T.
template <typename T>
struct Integers {
  using Value = T;
  using Samplers = samplers::List<samplers::Integers<T, uint32_t>, samplers::Integers<T, uint64_t>,
                                  samplers::InverseIntegers<T>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  T lowest;
  T highest;

  VARIATE_INLINE Refusal Check() const {
    return lowest <= highest ? Refusal{} : Refusal{"high", "be above low"};
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    const uint64_t span = static_cast<uint64_t>(highest) - static_cast<uint64_t>(lowest);
    if (span >> 32 == 0) {
      const auto narrow =
          samplers::Integers<T, uint32_t>::Spanning(lowest, static_cast<uint32_t>(span));
      // A second word costs less than more than one rejection in a thousand.
      if (narrow.surplus < 1u << 22) return use(narrow);
    }
    return use(samplers::Integers<T, uint64_t>::Spanning(lowest, span));
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(samplers::DirectIntegers<T>{
        lowest, static_cast<UintOf<T>>(highest) - static_cast<UintOf<T>>(lowest)});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return use(samplers::InverseIntegers<T>{
        lowest, static_cast<uint64_t>(highest) - static_cast<uint64_t>(lowest) + 1});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_INTEGERS_H_
