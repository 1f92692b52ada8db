// Compiled as kernels/cpu/kernels.cc is.
#include "kernels/cpu/engine_kernels.h"

#include "kernels/cpu/lanes.h"
#include "variate/engines/sobol.h"

namespace variate::cpu {
namespace HWY_NAMESPACE {
namespace {

using Word = Lanes<uint32_t>;
using State = XorwowState<Word>;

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

void RebuildXorwow(const XorwowState<uint32_t>& first, const XorwowRow& jumps, XorwowRow& states) {
  State start;
  for (int i = 0; i < kXorwowWords; ++i) start.word[i] = first.word[i];
  for (uint32_t lane = 0; lane < kXorwowLanes; lane += kLanes) {
    Store(start.After(Load(jumps, lane).word), states, lane);
  }
}

void XorwowWords(XorwowRow& states, uint32_t counter, bool advances, uint32_t* words) {
  for (uint32_t lane = 0; lane < kXorwowLanes; lane += kLanes) {
    State state = Load(states, lane);
    (state.Step() + counter).Store(words + lane);
    if (advances) Store(state, states, lane);
  }
}

void SobolWords(const uint32_t* directions, const Address& first, uint32_t dimension,
                uint32_t count, uint32_t* words) {
  const SobolDimension sobol(directions, first, dimension);
  const auto point = static_cast<uint32_t>(first.offset);
  uint32_t plain = sobol.Plain(point);
  words[0] = sobol.Scramble(plain);
  for (uint32_t i = 1; i < count; ++i) words[i] = sobol.Scramble(plain ^= sobol.Change(point + i));
}

}  // namespace
}  // namespace HWY_NAMESPACE

namespace VARIATE_CPU_SET {
extern constinit const EngineKernels kEngineKernels = {
    HWY_NAMESPACE::RebuildXorwow, HWY_NAMESPACE::XorwowWords, HWY_NAMESPACE::SobolWords};
}

}  // namespace variate::cpu
