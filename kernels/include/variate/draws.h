// Many draws from one address, as a program makes them.
#ifndef VARIATE_DRAWS_H_
#define VARIATE_DRAWS_H_

#include "variate/address.h"
#include "variate/distributions/sampler.h"

namespace variate {

// A run has this many words. Each draw takes its distribution's `kDrawWords` of them.
inline constexpr uint32_t kRunWords = 1u << kIndexBits;

// Where one draw stands in its run, with the words that it takes from the run.
template <int kCount>
struct DrawStart {
  uint32_t words[kCount];
  uint32_t words_before;
};

// All the words of one draw. Its first further block has a counter of its own, and each block is
// the counter of the next, so no number of rejections reaches the words of another draw.
template <int kCount>
class DrawWords {
 public:
  using Word = uint32_t;

  VARIATE_INLINE DrawWords(const Address& address, const DrawStart<kCount>& start)
      : seed_(address.seed),
        last_(Counter(address.offset, address.subsequence, Tag::kFurther, start.words_before)) {
    VARIATE_UNROLL
    for (int i = 0; i < kCount; ++i) waiting_.word[i] = start.words[i];
  }

  VARIATE_INLINE uint32_t Next() {
    if (left_ == 0) {
      waiting_ = last_ = OutlinedPhilox(last_, seed_);
      left_ = 4;
    }
    --left_;
    return TakeFirst(waiting_);
  }

 private:
  static_assert(kCount <= 4);

  uint64_t seed_;
  Block last_;
  Block waiting_ = {};
  int left_ = kCount;
};

VARIATE_CALLS_BACK
template <typename Distribution, typename Use>
VARIATE_INLINE auto WithDrawSampler(const Distribution& distribution, Use use) {
  if constexpr (requires { distribution.WithDirectSampler(use); }) {
    return distribution.WithDirectSampler(use);
  } else {
    return distribution.WithSampler(use);
  }
}

// Whether a draw's own words are enough for the sampler's shortcut.
template <typename Sampler, int kCount>
concept CanTry = Sampler::kWords <= kCount &&
                 requires(Sampler sampler, GivenWords words) { sampler.Try(PlainTables(), words); };

// Defines the value of a draw.
template <typename Sampler, int kCount>
VARIATE_OUTLINE typename Sampler::Value FinishDraw(Sampler sampler, Address address,
                                                   DrawStart<kCount> start) {
  DrawWords<kCount> words(address, start);
  return sampler.Sample(PlainTables(), words);
}

// Makes a draw with the sampler that it is given. NVRTC would refuse this as a generic lambda.
template <int kCount, typename Tables>
struct DrawMaker {
  template <typename Sampler>
  VARIATE_INLINE typename Sampler::Value operator()(const Sampler& sampler) const {
    if constexpr (CanTry<Sampler, kCount>) {
      GivenWords words = {start.words};
      if (const auto attempt = sampler.Try(tables, words); attempt.accepted) return attempt.value;
    }
    return FinishDraw(sampler, address, start);
  }

  const Address& address;
  const DrawStart<kCount>& start;
  const Tables& tables;
};

// The value of a draw whose parameters have passed `Check`.
template <typename Distribution, int kCount, typename Tables>
VARIATE_INLINE typename Distribution::Value MakeDraw(const Distribution& distribution,
                                                     const Address& address,
                                                     const DrawStart<kCount>& start,
                                                     const Tables& tables) {
  return WithDrawSampler(distribution, DrawMaker<kCount, Tables>{address, start, tables});
}

// The draws of one run: those that a program would get at this address from the same calls. Give
// each thread or path an offset of its own.
//
//   variate::Draws draws(variate::Advance(first, path));
//   const float z = draws(variate::Normal<float>{0, 1});
//   const int64_t arrivals = draws(variate::Poisson<int64_t>{rate});
class Draws {
 public:
  VARIATE_INLINE explicit Draws(const Address& address) : address_(address) {}

  // Parameters that `Check` refuses, a run that has no words left, and an engine other than Philox
  // give NaN or 0 and set `failed()`.
  template <typename Distribution>
  VARIATE_INLINE typename Distribution::Value operator()(const Distribution& distribution) {
    using T = typename Distribution::Value;
    if (distribution.Check() || address_.engine != Engine::kPhilox ||
        taken_ > kRunWords - Distribution::kDrawWords) {
      failed_ = true;
      return Real<T> ? BitCast<T>(Format<Either<sizeof(T) == 4, float, double>>::kNanBits) : T{0};
    }
    DrawStart<Distribution::kDrawWords> start = {{}, taken_};
    VARIATE_UNROLL
    for (uint32_t& word : start.words) {
      if (taken_ % 4 == 0) {
        waiting_ = Philox(Counter(address_.offset, address_.subsequence, Tag::kDraws, taken_ / 4),
                          address_.seed);
      }
      word = TakeFirst(waiting_);
      ++taken_;
    }
    return MakeDraw(distribution, address_, start, PlainTables());
  }

  // Whether any draw has failed.
  VARIATE_INLINE bool failed() const { return failed_; }

 private:
  Address address_;
  Block waiting_ = {};
  uint32_t taken_ = 0;
  bool failed_ = false;
};

}  // namespace variate

#endif  // VARIATE_DRAWS_H_
