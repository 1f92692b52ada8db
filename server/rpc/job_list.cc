#include "server/rpc/job_list.h"

namespace variate::server {

uint64_t JobList::Add(const std::string& tenant, std::weak_ptr<RunningJob> job) {
  const std::scoped_lock lock(mutex_);
  jobs_[tenant].emplace(++last_id_, std::move(job));
  return last_id_;
}

void JobList::Remove(const std::string& tenant, uint64_t id) {
  const std::scoped_lock lock(mutex_);
  jobs_[tenant].erase(id);
}

std::vector<JobList::Entry> JobList::List(const std::string& tenant, uint64_t first_id,
                                          size_t limit) {
  std::vector<Entry> entries;
  const std::scoped_lock lock(mutex_);
  const auto& jobs = jobs_[tenant];
  for (auto it = jobs.lower_bound(first_id); it != jobs.end() && entries.size() < limit; ++it) {
    if (auto job = it->second.lock()) entries.emplace_back(it->first, std::move(job));
  }
  return entries;
}

}  // namespace variate::server
