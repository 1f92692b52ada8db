// One message of small draws, from its arrival to its response.
#ifndef VARIATE_SERVER_RPC_DRAW_BATCH_H_
#define VARIATE_SERVER_RPC_DRAW_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/arena.h"
#include "server/rpc/runtime.h"
#include "server/scheduler/fill_task.h"
#include "variate/v1/samples.pb.h"

namespace variate::server {

inline constexpr int kMaxDrawsPerMessage = 4096;
inline constexpr size_t kMaxDrawBytesPerMessage = BufferPool::kMaxBufferBytes;

// Call `Check`, `Generate` and `Respond` in turn, or go to `Respond` with the first error.
class DrawBatch {
 public:
  explicit DrawBatch(Runtime& runtime);

  v1::DrawRequest& request() { return *request_; }

  // Checks each draw and takes the memory. The message holds what the draws ask of streams, which
  // may be nothing.
  absl::StatusOr<Message> Check(const std::string& tenant);

  // Whether `Check` found the message too small and too alone to be worth another thread.
  bool is_inline() const { return is_inline_; }

  // The memory that `Check` took.
  size_t buffer_bytes() const { return buffer_bytes_; }
  size_t table_bytes() const { return table_bytes_; }

  // `outcomes` answers the message. Returns the status if the work is done at once. Otherwise
  // `done` gets it later, on a launch thread.
  std::optional<absl::Status> Generate(std::vector<Outcome> outcomes, FillTask::Notify done);

  // The response lives as long as the batch.
  const v1::DrawResponse& Respond(const absl::Status& status);

 private:
  struct Draw {
    absl::Status status;
    const Plan* plan = nullptr;
    Address address;
    uint32_t count = 0;
    uint32_t values_start = 0;
    bool awaits_stream = false;
  };

  absl::Status PlanSources();
  absl::Status CheckDraw(const v1::Draw& asked, Draw& draw, Message& message);
  std::vector<Slice> LayOut();

  Runtime& runtime_;
  google::protobuf::Arena arena_;
  v1::DrawRequest* request_;
  std::string tenant_;
  bool is_inline_ = false;
  std::vector<absl::StatusOr<std::shared_ptr<const Plan>>> plans_;
  std::vector<Draw> draws_;
  size_t buffer_bytes_ = 0;
  size_t table_bytes_ = 0;
  size_t values_bytes_ = 0;
  Lease buffer_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_DRAW_BATCH_H_
