#include "kernels/job/xorwow_jumps.h"

#include <array>
#include <bit>

namespace variate {
namespace {

// The characteristic polynomial of a step, without its leading term.
constexpr XorwowJump kModulus = {{0x00060001, 0x08610030, 0x00062121, 0x0F3C0035, 0x00000F0E}};

constexpr int kLaneLevel = 67;
constexpr int kSubsequenceLevel = kLaneLevel + std::countr_zero(kXorwowLanes);

XorwowJump Times(const XorwowJump& a, const XorwowJump& b) {
  XorwowJump product = {};
  for (int bit = kXorwowBits - 1; bit >= 0; --bit) {
    const uint32_t overflows = product.terms[kXorwowWords - 1] >> 31;
    const uint32_t adds = a.terms[bit / 32] >> bit % 32 & 1;
    for (int i = kXorwowWords - 1; i >= 0; --i) {
      const uint32_t shifted = product.terms[i] << 1 | (i > 0 ? product.terms[i - 1] >> 31 : 0);
      product.terms[i] = shifted ^ overflows * kModulus.terms[i] ^ adds * b.terms[i];
    }
  }
  return product;
}

// By 2^`level` steps.
const XorwowJump& Doubled(int level) {
  static const auto kJumps = [] {
    std::array<XorwowJump, kSubsequenceLevel + 32> jumps = {{{{2}}}};
    for (size_t i = 1; i < jumps.size(); ++i) jumps[i] = Times(jumps[i - 1], jumps[i - 1]);
    return jumps;
  }();
  return kJumps[level];
}

}  // namespace

XorwowState<uint32_t> FirstLaneState(const Address& address) {
  XorwowState<uint32_t> state = XorwowSeed(address.seed).FirstState();
  const auto skip = [&](uint64_t count, int level) {
    for (; count != 0; count &= count - 1) {
      state = state.After(Doubled(level + std::countr_zero(count)).terms);
    }
  };
  skip(address.offset / kXorwowLanes, 0);
  skip(address.subsequence, kSubsequenceLevel);
  return state;
}

const XorwowRow& LaneJumps() {
  static const XorwowRow kJumps = [] {
    const std::vector<XorwowJump> jumps = JumpsInStepsOf(kLaneLevel, kXorwowLanes);
    XorwowRow row;
    for (uint32_t lane = 0; lane < kXorwowLanes; ++lane) {
      for (int i = 0; i < kXorwowWords; ++i) row.word[i][lane] = jumps[lane].terms[i];
    }
    return row;
  }();
  return kJumps;
}

std::vector<XorwowJump> JumpsInStepsOf(int level, size_t count) {
  std::vector<XorwowJump> jumps(count, {{1}});
  for (size_t i = 1; i < count; ++i) jumps[i] = Times(jumps[i - 1], Doubled(level));
  return jumps;
}

}  // namespace variate
