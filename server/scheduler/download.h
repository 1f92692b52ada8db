// Makes a large draw in chunks, a few ahead of its reader.
#ifndef VARIATE_SERVER_SCHEDULER_DOWNLOAD_H_
#define VARIATE_SERVER_SCHEDULER_DOWNLOAD_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/scheduler/buffer_pool.h"
#include "server/scheduler/fill_task.h"
#include "server/scheduler/scheduler.h"

namespace variate::server {

// A reader that stops leaves no work in the scheduler and holds at most `kChunksAhead` chunks. When
// its tenant has no spare memory, a download goes on in small chunks, one at a time. Not
// thread-safe.
class Download {
 public:
  static constexpr size_t kChunkBytes = size_t{1} << 20;
  static constexpr size_t kSmallChunkBytes = size_t{64} << 10;
  static constexpr size_t kChunksAhead = 3;

  struct Chunk {
    Address address;
    Lease values;
  };

  // `count` is at least 1, and a sample has at most kChunkBytes.
  Download(Scheduler& scheduler, BufferPool& buffers, std::string tenant,
           std::shared_ptr<const Plan> plan, uint64_t count);
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download();

  // Takes the memory for the next chunk, so that a draw can be refused before it moves a stream.
  absl::Status Prepare();

  // Requires `Prepare`. `notify` is called on a launch thread when `Next` may have news.
  // `first_row` is a program's `row` at the address.
  void Start(Address address, std::function<void()> notify, uint64_t first_row = 0);

  // The next chunk in order, if it is ready. So a program's fault is the draw's first.
  absl::StatusOr<std::optional<Chunk>> Next();

  uint64_t delivered() const { return delivered_; }

 private:
  // Whether an endless loop may yet be met by the first samples, which then run alone.
  bool probing() const { return plan_->counts_steps() && delivered_ == 0; }
  void SubmitChunk();

  Scheduler& scheduler_;
  BufferPool& buffers_;
  const std::string tenant_;
  const std::shared_ptr<const Plan> plan_;
  const uint64_t count_;

  Address start_;
  uint64_t row_origin_ = 0;
  FillTask::Notify notify_;
  Lease prepared_;
  std::deque<std::shared_ptr<FillTask>> tasks_;
  uint64_t submitted_ = 0;
  uint64_t delivered_ = 0;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_DOWNLOAD_H_
