// Bounds each tenant's unfinished requests, and closes the door when the server stops.
#ifndef VARIATE_SERVER_RPC_ADMISSION_H_
#define VARIATE_SERVER_RPC_ADMISSION_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"

namespace variate::server {

// Thread-safe.
class Admission {
 private:
  struct Release {
    void operator()(Admission* admission) const;

    uint64_t* tenant_weight;
    uint64_t weight;
  };

 public:
  // Held for as long as a request is open.
  using Ticket = std::unique_ptr<Admission, Release>;

  // A request counts once more for each of these that it holds, which bounds the memory too.
  static constexpr size_t kBytesPerRequest = size_t{64} << 10;

  explicit Admission(uint32_t requests_per_tenant) : limit_(requests_per_tenant) {}

  absl::StatusOr<Ticket> Admit(const std::string& tenant, size_t bytes);

  // Counts memory that a request turned out to hold, unless the tenant's other requests have
  // reached the limit meanwhile.
  absl::Status Enlarge(Ticket& ticket, size_t bytes);

  // Every later request is refused with the first `reason`.
  void Close(const absl::Status& reason);
  absl::Status status();

  void AwaitIdle(std::chrono::nanoseconds patience);
  uint64_t open_requests();

 private:
  const uint64_t limit_;

  std::mutex mutex_;
  std::condition_variable idle_;
  std::map<std::string, uint64_t> weights_;
  uint64_t open_requests_ = 0;
  absl::Status closed_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_ADMISSION_H_
