// The running jobs, for their tenants to list and cancel.
#ifndef VARIATE_SERVER_RPC_JOB_LIST_H_
#define VARIATE_SERVER_RPC_JOB_LIST_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace variate::v1 {
class Job;
}  // namespace variate::v1

namespace variate::server {

class RunningJob {
 public:
  virtual ~RunningJob() = default;

  // Both are thread-safe, and return false if the job has ended.
  virtual bool Describe(v1::Job& job) = 0;
  virtual bool Abort(const absl::Status& reason) = 0;
};

// Thread-safe.
class JobList {
 public:
  using Entry = std::pair<uint64_t, std::shared_ptr<RunningJob>>;

  // Returns the job's id. Ids rise from 1.
  uint64_t Add(const std::string& tenant, std::weak_ptr<RunningJob> job);
  void Remove(const std::string& tenant, uint64_t id);

  // The tenant's oldest jobs from `first_id` on.
  std::vector<Entry> List(const std::string& tenant, uint64_t first_id, size_t limit);

 private:
  std::mutex mutex_;
  std::map<std::string, std::map<uint64_t, std::weak_ptr<RunningJob>>> jobs_;
  uint64_t last_id_ = 0;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_JOB_LIST_H_
