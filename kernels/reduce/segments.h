// How a range is cut into segments.
#ifndef VARIATE_KERNELS_REDUCE_SEGMENTS_H_
#define VARIATE_KERNELS_REDUCE_SEGMENTS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/backend.h"
#include "kernels/job/offset_scan.h"
#include "kernels/reduce/sweep_work.h"

namespace variate {

// All that the host keeps of ragged offsets, which stay on the device.
struct Survey {
  // Reads and checks the `segments + 1` offsets. There will be at most `stride` segments between
  // two marks.
  static absl::StatusOr<std::shared_ptr<const Survey>> Of(Backend& backend, const Buffer& offsets,
                                                          uint64_t segments, uint64_t stride);

  // Between two lies one segment, or at most a tile of samples. The last is the end.
  std::vector<Mark> marks = {};
  std::vector<Stretch> stretches = {};
  // The same in the device's memory. Null if there are none.
  std::shared_ptr<const Buffer> stored_stretches = nullptr;
  uint64_t shortest = ~uint64_t{0};
  uint64_t longest = 0;
};

class Segments {
 public:
  Segments(uint64_t count, uint64_t length) : count_(count), length_(length) {}
  Segments(std::shared_ptr<const Buffer> offsets, std::shared_ptr<const Survey> survey);

  uint64_t count() const { return count_; }
  uint64_t shortest() const { return survey_ ? survey_->shortest : length_; }
  uint64_t longest() const { return survey_ ? survey_->longest : length_; }
  // In the device's memory. Null if all have one length.
  const uint64_t* offsets() const;

  // The most segments from `first` on that keep to all three bounds, or else the fewest that can be
  // taken. `first` is 0 or the end of such a region.
  Region From(uint64_t first, uint64_t most_segments, uint64_t most_samples,
              uint64_t longest = ~uint64_t{0}) const;

  // Those among some ragged segments.
  std::span<const Stretch> Stretches(uint64_t first, uint64_t end) const;
  // Where one of those lies in the device's memory.
  const Stretch* OnDevice(const Stretch& stretch) const;

 private:
  uint64_t count_;
  uint64_t length_ = 0;
  std::shared_ptr<const Buffer> offsets_;
  std::shared_ptr<const Survey> survey_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_SEGMENTS_H_
