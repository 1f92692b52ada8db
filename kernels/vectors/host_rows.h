// Makes vectors on the host, in steps short enough to share a thread.
#ifndef VARIATE_KERNELS_VECTORS_HOST_ROWS_H_
#define VARIATE_KERNELS_VECTORS_HOST_ROWS_H_

#include <chrono>
#include <cstdint>
#include <memory>

#include "kernels/vectors/vector_sampler.h"

namespace variate::vectors {

// Its memory is at most four times a sample's, or 10 MB. Not thread-safe.
class HostRows {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  // One sample after another. `Step` makes some of one, and returns whether it is whole.
  class Maker {
   public:
    virtual ~Maker() = default;
    virtual bool Step(const Address& address, const Output& output) = 0;
  };

  // `cost` is that of `VectorRecipe`.
  HostRows(const VectorSampler& sampler, double cost);

  // Works on `count` samples until the deadline, and returns whether they are whole. Until they
  // are, the caller calls again with the same arguments.
  bool Make(const Address& address, uint64_t count, const Output& output, Deadline deadline);

 private:
  std::unique_ptr<Maker> maker_;
  uint32_t size_;
  uint32_t steps_between_clocks_;
  uint64_t made_ = 0;
};

// In host_items.cc.
std::unique_ptr<HostRows::Maker> MakerOf(const Picks& picks);
std::unique_ptr<HostRows::Maker> MakerOf(const Subset& subset);
std::unique_ptr<HostRows::Maker> MakerOf(const Order& order);
std::unique_ptr<HostRows::Maker> MakerOf(const Race& race);

}  // namespace variate::vectors

#endif  // VARIATE_KERNELS_VECTORS_HOST_ROWS_H_
