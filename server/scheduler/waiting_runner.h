// Runs MCMC's work through the scheduler, for a thread that may wait.
#ifndef VARIATE_SERVER_SCHEDULER_WAITING_RUNNER_H_
#define VARIATE_SERVER_SCHEDULER_WAITING_RUNNER_H_

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "kernels/mcmc/runner.h"
#include "server/arrays/array_store.h"
#include "server/scheduler/buffer_pool.h"
#include "server/scheduler/scheduler.h"

namespace variate::server {

// Its memory counts against the tenant, as that of arrays and of replies does.
class WaitingRunner final : public mcmc::Runner {
 public:
  struct Parts {
    Backend& backend;
    Scheduler& scheduler;
    ArrayStore& arrays;
    BufferPool& buffers;
    std::string tenant;
    uint32_t step_budget = 0;
  };

  explicit WaitingRunner(Parts parts) : parts_(std::move(parts)) {}

  // Takes the buffer for `Read`, so that a run which has begun cannot lack one.
  absl::Status Reserve();
  // `report` is called by `Report`.
  void OnReport(std::function<void(double)> report) { report_ = std::move(report); }
  // Ends the present call and all later ones. Any thread may call it.
  void Cancel();

  Backend& backend() override { return parts_.backend; }
  uint32_t step_budget() const override { return parts_.step_budget; }
  absl::StatusOr<Array> Allocate(Dtype dtype, std::vector<uint64_t> shape) override;
  absl::Status Fill(const mcmc::Runs& runs, std::vector<Array> arrays) override;
  absl::Status Read(const mcmc::Runs& runs, std::span<std::byte> to) override;
  absl::StatusOr<std::vector<ReductionResult>> Reduce(const mcmc::Runs& runs) override;
  absl::Status Report(double progress) override;

 private:
  // Tasks hold it, since they may end after a cancelled runner.
  struct Bell {
    void Ring();

    std::mutex mutex;
    std::condition_variable rung;
    std::atomic<bool> cancelled = false;
  };

  absl::Status Await(absl::FunctionRef<bool()> is_done);
  absl::Status Make(const mcmc::Runs& runs, Lease buffer, std::vector<Array> arrays);

  const Parts parts_;
  Lease buffer_;
  const std::shared_ptr<Bell> bell_ = std::make_shared<Bell>();
  std::function<void(double)> report_ = [](double) {};
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_WAITING_RUNNER_H_
