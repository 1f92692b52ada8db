// Compiled as kernels/cpu/kernels.cc is.
#include "kernels/cpu/engine_kernels.h"

#include "kernels/cpu/lanes.h"
#include "variate/engines/sobol.h"

namespace variate::cpu {
namespace HWY_NAMESPACE {
namespace {

using Word = Lanes<uint32_t>;
using State = XorwowState<Word>;

constexpr int kLaneBits = __builtin_ctz(kLanes);

// All ones in the lanes whose number has the bit.
VARIATE_INLINE Word LanesWithBit(int bit) {
  Word numbers;
  numbers.part[0] = hn::Iota(Full<uint32_t>(), 0);
  return Word(0u) - (numbers >> bit & 1u);
}

VARIATE_INLINE State Load(const XorwowRow& row, uint32_t lane) {
  State state;
  VARIATE_UNROLL
  for (int i = 0; i < kXorwowWords; ++i) state.word[i] = Word::Load(row.word[i] + lane);
  return state;
}

VARIATE_INLINE void Store(const State& state, XorwowRow& row, uint32_t lane) {
  VARIATE_UNROLL
  for (int i = 0; i < kXorwowWords; ++i) state.word[i].Store(row.word[i] + lane);
}

// A lane's jump picks the states to add up among the kXorwowBits from `first` on, which all lanes
// share. So a vector can hold the sums for each value of a few of its terms, to be looked up.
void RebuildXorwow(const XorwowState<uint32_t>& first, const XorwowRow& jumps, XorwowRow& states) {
  constexpr int kDigits = (32 + kLaneBits - 1) / kLaneBits;
  State sums[kXorwowWords][kDigits] = {};
  XorwowState<uint32_t> moving = first;
  for (int bit = 0; bit < kXorwowBits; ++bit, moving.Step()) {
    const Word mask = LanesWithBit(bit % 32 % kLaneBits);
    State& sum = sums[bit / 32][bit % 32 / kLaneBits];
    for (int i = 0; i < kXorwowWords; ++i) sum.word[i] = sum.word[i] ^ (mask & moving.word[i]);
  }
  for (uint32_t lane = 0; lane < kXorwowLanes; lane += kLanes) {
    State state = {};
    for (int word = 0; word < kXorwowWords; ++word) {
      Word terms = Word::Load(jumps.word[word] + lane);
      for (const State& sum : sums[word]) {
        const auto digits = hn::IndicesFromVec(Full<uint32_t>(), (terms & (kLanes - 1)).part[0]);
        VARIATE_UNROLL
        for (int i = 0; i < kXorwowWords; ++i) {
          auto& own = state.word[i].part[0];
          own = hn::Xor(own, hn::TableLookupLanes(sum.word[i].part[0], digits));
        }
        terms = terms >> kLaneBits;
      }
    }
    Store(state, states, lane);
  }
}

void XorwowWords(XorwowRow& states, uint32_t counter, bool advances, uint32_t* words) {
  for (uint32_t lane = 0; lane < kXorwowLanes; lane += kLanes) {
    State state = Load(states, lane);
    (state.Step() + counter).Store(words + lane);
    if (advances) Store(state, states, lane);
  }
}

// A vector has the points from a multiple of kLanes, whose plain words differ by their low bits'
// flips.
const uint32_t* SobolWords(const uint32_t* directions, const Address& first, uint32_t dimension,
                           uint32_t count, uint32_t* room) {
  const SobolDimension sobol(directions, first, dimension);
  const uint32_t skipped = first.offset % kLanes;
  const auto point = static_cast<uint32_t>(first.offset - skipped);
  Word reversed = Reverse(sobol.Plain(point));
  for (int bit = 0; bit < kLaneBits; ++bit) {
    reversed = reversed ^ (LanesWithBit(bit) & Reverse(sobol.Flip(bit)));
  }
  for (uint32_t made = 0;; reversed = reversed ^ Reverse(sobol.Change(point + made, kLaneBits))) {
    sobol.FromReversed(reversed).Store(room + made);
    made += kLanes;
    if (made >= skipped + count) return room + skipped;
  }
}

}  // namespace
}  // namespace HWY_NAMESPACE

namespace VARIATE_CPU_SET {
extern constinit const EngineKernels kEngineKernels = {
    HWY_NAMESPACE::RebuildXorwow, HWY_NAMESPACE::XorwowWords, HWY_NAMESPACE::SobolWords};
}

}  // namespace variate::cpu
