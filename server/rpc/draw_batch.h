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
  // may be nothing. DEADLINE_EXCEEDED asks for another call, with more effort.
  absl::StatusOr<Message> Check(const std::string& tenant, Effort effort = Effort::kAny);

  // Whether `Check` found the message too small and too alone to be worth another thread.
  bool is_inline() const { return is_inline_; }

  // The memory that `Check` took.
  size_t buffer_bytes() const { return buffer_bytes_; }
  size_t table_bytes() const { return table_bytes_; }

  // `outcomes` answers the message. Returns the status if the work is done at once. Otherwise
  // `done` gets it later, on another thread.
  std::optional<absl::Status> Generate(std::vector<Outcome> outcomes, FillTask::Notify done);

  // The response lives as long as the batch.
  const v1::DrawResponse& Respond(const absl::Status& status);

 private:
  using PlanOrRefusal = absl::StatusOr<std::shared_ptr<const Plan>>;
  static constexpr int kEngines = v1::Engine_MAX;

  // One of the message's sources, and what is known of it for each engine.
  class Source final : public EngineCheck {
   public:
    explicit Source(const v1::Source& message) : message(message) {}

    absl::Status Allows(Engine engine) override;

    const v1::Source& message;
    std::optional<PlanOrRefusal> plans[kEngines];

   private:
    std::optional<absl::Status> verdicts_[kEngines];
  };

  struct Draw {
    absl::Status status;
    Source* source = nullptr;
    const Plan* plan = nullptr;
    Address address;
    uint32_t count = 0;
    uint32_t values_start = 0;
    bool awaits_stream = false;
  };

  absl::Status CheckDraw(const v1::Draw& asked, Draw& draw, Message& message, Effort effort);
  // Gives the draw the plan for its address's engine.
  absl::Status PlanDraw(Draw& draw, Effort effort);
  // For the draws whose streams turned out not to be on Philox.
  void PlanAndLaunchLater(WorkerPool::Lane lane, FillTask::Notify done);
  std::optional<absl::Status> Launch(FillTask::Notify done);
  std::vector<Slice> LayOut();

  Runtime& runtime_;
  google::protobuf::Arena arena_;
  v1::DrawRequest* request_;
  std::string tenant_;
  bool is_inline_ = false;
  std::vector<Source> sources_;
  std::vector<std::shared_ptr<const Plan>> plans_;
  // Why a plan could not be made, if not for a mistake in the request.
  absl::Status fault_;
  std::vector<Draw> draws_;
  size_t buffer_bytes_ = 0;
  size_t table_bytes_ = 0;
  size_t values_bytes_ = 0;
  Lease buffer_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_DRAW_BATCH_H_
