// The host's makers of samples that can be too long for one step.
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/vectors/host_rows.h"

namespace variate::vectors {
namespace {

// The items of one step.
constexpr uint32_t kStep = 4096;

class PicksMaker final : public HostRows::Maker {
 public:
  explicit PicksMaker(const Picks& picks) : picks_(picks) {}

  bool Step(const Address& address, const Output& output) override {
    RunBlocks blocks(address);
    for (const uint32_t end = std::min(next_ + kStep, picks_.size); next_ < end; ++next_) {
      output.Put(next_, picks_.picker.Pick(blocks, next_));
    }
    next_ %= picks_.size;
    return next_ == 0;
  }

 private:
  const Picks picks_;
  uint32_t next_ = 0;
};

class SubsetMaker final : public HostRows::Maker {
 public:
  explicit SubsetMaker(const Subset& subset) : subset_(subset), slots_(subset.slots()) {
    taken_.reserve(slots_);
  }

  bool Step(const Address& address, const Output& output) override {
    taken_.resize(std::min<size_t>(taken_.size() + 16 * kStep, slots_), Subset::kFree);
    if (taken_.size() < slots_) return false;
    RunBlocks blocks(address);
    for (uint32_t i = 0; i < kStep && found_ < subset_.size; ++i) {
      const uint64_t item = subset_.picker.Pick(blocks, picks_++);
      uint32_t slot = Subset::FirstSlot(item, slots_);
      while (taken_[slot] != Subset::kFree && taken_[slot] != item) slot = (slot + 1) % slots_;
      if (std::exchange(taken_[slot], item) != item) output.Put(found_++, item);
    }
    if (found_ < subset_.size) return false;
    taken_.clear();
    picks_ = found_ = 0;
    return true;
  }

 private:
  const Subset subset_;
  const uint32_t slots_;
  std::vector<uint64_t> taken_;
  uint32_t picks_ = 0;
  uint32_t found_ = 0;
};

// Deals the items of a *band* of buckets, and then sorts each bucket. Every band makes all the keys
// again, which spares keeping them.
class OrderMaker final : public HostRows::Maker {
 public:
  explicit OrderMaker(const Order& order)
      : order_(order),
        buckets_{(order.items - 1) / kBucketItems + 1},
        band_(buckets_.count <= kFewBuckets ? buckets_.count : (buckets_.count - 1) / kBands + 1) {}

  bool Step(const Address& address, const Output& output) override {
    if (dealt_ < order_.items) Deal(address);
    if (dealt_ < order_.items) return false;
    Sort(band_[next_bucket_ % band_.size()], address, output);
    if (++next_bucket_ % band_.size() == 0) dealt_ = 0;
    if (placed_ < order_.size) return false;
    for (std::vector<Keyed>& bucket : band_) bucket.clear();
    dealt_ = next_bucket_ = placed_ = 0;
    return true;
  }

 private:
  static constexpr uint32_t kBucketItems = 16384;
  static constexpr uint32_t kFewBuckets = 64;
  static constexpr uint32_t kBands = 3;

  struct Keyed {
    uint32_t key;
    uint32_t item;
  };

  void Deal(const Address& address) {
    RunBlocks blocks(address);
    for (const uint32_t end = std::min(dealt_ + kStep, order_.items); dealt_ < end; ++dealt_) {
      const uint32_t key = Order::Key(blocks, dealt_);
      const uint32_t place = buckets_.Of(key) - next_bucket_;
      if (place >= band_.size()) continue;
      if (band_[place].empty()) band_[place].reserve(order_.items / buckets_.count * 17 / 16);
      band_[place].push_back({key, dealt_});
    }
  }

  // A counting sort into as many slots as there are items leaves little for insertion to do.
  void Sort(std::vector<Keyed>& bucket, const Address& address, const Output& output) {
    const auto count = static_cast<uint32_t>(bucket.size());
    starts_.assign(count + 1, 0);
    sorted_.resize(count);
    for (const Keyed each : bucket) ++starts_[buckets_.SlotOf(each.key, count) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const Keyed each : bucket) sorted_[starts_[buckets_.SlotOf(each.key, count)]++] = each;
    const auto before = [&](Keyed a, Keyed b) {
      return a.key < b.key || (a.key == b.key && WinsTie(order_, address, a.item, b.item));
    };
    for (uint32_t i = 1; i < count; ++i) {
      for (uint32_t j = i; j > 0 && before(sorted_[j], sorted_[j - 1]); --j) {
        std::swap(sorted_[j], sorted_[j - 1]);
      }
    }
    for (uint32_t i = 0; i < count && placed_ < order_.size; ++i) {
      output.Put(placed_++, sorted_[i].item);
    }
    bucket.clear();
  }

  const Order order_;
  const Buckets buckets_;
  std::vector<std::vector<Keyed>> band_;
  std::vector<uint32_t> starts_;
  std::vector<Keyed> sorted_;
  uint32_t dealt_ = 0;
  uint32_t next_bucket_ = 0;
  uint32_t placed_ = 0;
};

// Keeps the fastest items so far in a heap, and empties it from the slowest.
class RaceMaker final : public HostRows::Maker {
 public:
  explicit RaceMaker(const Race& race) : race_(race) { heap_.reserve(race.size); }

  bool Step(const Address& address, const Output& output) override {
    RunBlocks blocks(address);
    for (const uint32_t end = std::min(timed_ + kStep, race_.items); timed_ < end; ++timed_) {
      const std::pair entry(race_.Time(blocks, timed_), timed_);
      if (heap_.size() == race_.size) {
        if (heap_.front() < entry) continue;
        PopSlowest();
      }
      heap_.push_back(entry);
      std::ranges::push_heap(heap_);
    }
    if (timed_ < race_.items) return false;
    for (uint32_t i = 0; i < kStep && !heap_.empty(); ++i) {
      output.Put(heap_.size() - 1, heap_.front().second);
      PopSlowest();
    }
    if (heap_.empty()) timed_ = 0;
    return heap_.empty();
  }

 private:
  void PopSlowest() {
    std::ranges::pop_heap(heap_);
    heap_.pop_back();
  }

  const Race race_;
  std::vector<std::pair<double, uint32_t>> heap_;
  uint32_t timed_ = 0;
};

}  // namespace

std::unique_ptr<HostRows::Maker> MakerOf(const Picks& picks) {
  return std::make_unique<PicksMaker>(picks);
}
std::unique_ptr<HostRows::Maker> MakerOf(const Subset& subset) {
  return std::make_unique<SubsetMaker>(subset);
}
std::unique_ptr<HostRows::Maker> MakerOf(const Order& order) {
  return std::make_unique<OrderMaker>(order);
}
std::unique_ptr<HostRows::Maker> MakerOf(const Race& race) {
  return std::make_unique<RaceMaker>(race);
}

}  // namespace variate::vectors
