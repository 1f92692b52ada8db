// Makes samples that are larger than a chunk one at a time, and hands each out in parts.
#ifndef VARIATE_SERVER_SCHEDULER_PARTED_DOWNLOAD_H_
#define VARIATE_SERVER_SCHEDULER_PARTED_DOWNLOAD_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/scheduler/download.h"

namespace variate::server {

// Not thread-safe.
class PartedDownload {
 public:
  struct Part {
    Address address;
    // The sample's bytes before these.
    uint64_t first_byte = 0;
    Lease values;
  };

  // `room` is a plan for the values of an array of one sample's size, which this overwrites.
  PartedDownload(Scheduler& scheduler, BufferPool& buffers, std::string tenant,
                 std::shared_ptr<const Plan> plan, std::shared_ptr<const Plan> room,
                 uint64_t count);
  PartedDownload(const PartedDownload&) = delete;
  PartedDownload& operator=(const PartedDownload&) = delete;
  ~PartedDownload();

  // These are as in `Download`.
  absl::Status Prepare();
  void Start(Address address, std::function<void()> notify);
  absl::StatusOr<std::optional<Part>> Next();
  uint64_t delivered() const { return delivered_; }

 private:
  void MakeSample();

  Scheduler& scheduler_;
  BufferPool& buffers_;
  const std::string tenant_;
  const std::shared_ptr<const Plan> plan_;
  const std::shared_ptr<const Plan> room_;
  const uint64_t count_;

  Address start_;
  std::function<void()> notify_;
  // Null once the sample is whole.
  std::shared_ptr<FillTask> making_;
  std::unique_ptr<Download> parts_;
  uint64_t delivered_ = 0;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_PARTED_DOWNLOAD_H_
