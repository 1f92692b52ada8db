// The samplers that take `size` items of a population, as plain data for the host and the GPU.
#ifndef VARIATE_KERNELS_VECTORS_ITEM_SAMPLERS_H_
#define VARIATE_KERNELS_VECTORS_ITEM_SAMPLERS_H_

#include "kernels/vectors/run_blocks.h"
#include "variate/distributions/categorical.h"
#include "variate/distributions/exponential.h"
#include "variate/distributions/integers.h"

namespace variate::vectors {

// Where a sampler's numbers go.
struct Output {
  // Calls `use(values, number_of)`, with the values in their type. An item's number is the item, or
  // the population's element with that index.
  VARIATE_INLINE void Visit(auto use) const {
    const auto as = [&]<typename T>(T* to) {
      if (population == nullptr) return use(to, [](uint64_t item) { return static_cast<T>(item); });
      use(to, [from = static_cast<const T*>(population)](uint64_t item) { return from[item]; });
    };
    wide ? as(static_cast<uint64_t*>(values)) : as(static_cast<uint32_t*>(values));
  }

  VARIATE_INLINE void Put(uint64_t place, uint64_t item) const {
    Visit([=](auto* to, auto number_of) { to[place] = number_of(item); });
  }

  VARIATE_INLINE Output From(uint64_t place) const {
    return {static_cast<char*>(values) + place * (wide ? 8 : 4), wide, population};
  }

  void* values;
  // Whether a number has 8 bytes, or else 4.
  bool wide;
  const void* population = nullptr;
};

// One item, evenly or by weight.
struct Picker {
  enum class Kind { kNarrow, kWide, kWeighted };

  VARIATE_INLINE uint64_t Pick(RunBlocks& blocks, uint32_t draw) const {
    if (kind == Kind::kWeighted) return blocks.Draw(weighted, draw);
    return kind == Kind::kNarrow ? blocks.Draw(narrow, draw) : blocks.Draw(wide, draw);
  }

  // What `categorical` or `integers` gives at the address.
  VARIATE_INLINE uint64_t At(const Address& address) const {
    if (kind == Kind::kWeighted) return SampleAt(weighted, address);
    return kind == Kind::kNarrow ? SampleAt(narrow, address) : SampleAt(wide, address);
  }

  Kind kind = Kind::kNarrow;
  samplers::Integers<int64_t, uint32_t> narrow = {};
  samplers::Integers<int64_t, uint64_t> wide = {};
  samplers::Categorical<int64_t, Table::kLongCells> weighted = {};
};

// With replacement: a sample's first picks.
struct Picks {
  Picker picker;
  uint32_t size;
};

// One element of an array.
struct LonePick {
  Picker picker;
  uint32_t size = 1;
};

// How often each item comes in a sample's first picks: a multinomial of few trials.
struct Tally {
  Picker picker;
  uint32_t size;
  uint32_t trials;
};

// Without replacement: a sample's picks, but for those that came before.
struct Subset {
  // The items so far are kept in a hash table with linear probing.
  static constexpr uint64_t kFree = ~uint64_t{0};
  VARIATE_INLINE uint32_t slots() const { return 2 * size; }
  VARIATE_INLINE static uint32_t FirstSlot(uint64_t item, uint32_t slots) {
    return MulWide(static_cast<uint32_t>(item * 0x9E3779B97F4A7C15 >> 32), slots).high;
  }

  Picker picker;
  uint32_t size;
  // At least as many as a sample takes on average.
  uint32_t picks;
};

// The first items in the order of their keys. Item i's key is the words of draw i, without end, so
// no two are equal and all orders are equally likely.
struct Order {
  // The key's first word.
  VARIATE_INLINE static uint32_t Key(RunBlocks& blocks, uint32_t item) {
    return blocks.At<1>(item).words[0];
  }

  uint32_t items;
  uint32_t size;
};

// For two items whose first words are equal.
VARIATE_OUTLINE bool WinsTie(const Order&, Address address, uint32_t item, uint32_t other) {
  DrawWords<1> own(address, {{0}, item});
  DrawWords<1> others(address, {{0}, other});
  while (true) {
    if (const uint32_t a = own.Next(), b = others.Next(); a != b) return a < b;
  }
}

// The items that finish first, when each takes an exponential time over its weight: Efraimidis and
// Spirakis, "Weighted random sampling with a reservoir" (2006).
struct Race {
  // The logarithm of the time. Infinite for a weight of 0.
  VARIATE_INLINE double Time(RunBlocks& blocks, uint32_t item) const {
    return Log(blocks.Draw(samplers::Exponential<double>{1}, item)) - table[item];
  }

  // A word that never falls as the time rises. kNever only for an item that cannot be taken.
  static constexpr uint32_t kNever = ~0u;
  VARIATE_INLINE uint32_t Key(RunBlocks& blocks, uint32_t item) const {
    const double time = Time(blocks, item);
    if (time == Format<double>::kInfinity) return kNever;
    return static_cast<uint32_t>(Min(Max(Mul(time - kEarliest, scale), 0.0), kNever - 1.0));
  }

  // Few times lie before the one, or after the other plus the range of the weights' logarithms.
  static constexpr double kEarliest = -8;
  static constexpr double kLatest = 3;

  // The logarithms of the weights over the largest.
  const double* table;
  uint32_t items;
  uint32_t size;
  double scale;
};

VARIATE_OUTLINE bool WinsTie(const Race& race, Address address, uint32_t item, uint32_t other) {
  RunBlocks blocks(address);
  const double own = race.Time(blocks, item);
  const double others = race.Time(blocks, other);
  return own < others || (own == others && item < other);
}

// Cuts the keys into `count` even buckets, and a bucket into slots.
struct Buckets {
  VARIATE_INLINE uint32_t Of(uint32_t key) const { return MulWide(key, count).high; }
  VARIATE_INLINE uint32_t SlotOf(uint32_t key, uint32_t slots) const {
    return MulWide(key * count, slots).high;
  }
  // Wraps to 0 after the last bucket.
  VARIATE_INLINE uint32_t FirstKey(uint32_t bucket) const {
    return static_cast<uint32_t>(((uint64_t{bucket} << 32) + count - 1) / count);
  }

  uint32_t count;
};

}  // namespace variate::vectors

#endif  // VARIATE_KERNELS_VECTORS_ITEM_SAMPLERS_H_
