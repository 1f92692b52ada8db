#include "server/scheduler/fair_queue.h"

#include <algorithm>
#include <utility>

namespace variate::server {

FairQueue::Account FairQueue::AccountOf(std::string_view tenant, Lane lane) {
  auto found = tenants_.find(tenant);
  if (found == tenants_.end()) found = tenants_.try_emplace(std::string(tenant)).first;
  return {&found->second, lane};
}

void FairQueue::Push(Entry entry) {
  Tenant& tenant = *entry.account.tenant;
  Line& line = tenant.lanes[entry.account.lane];
  if (tenant.size++ == 0) {
    tenant.used = std::max(tenant.used, present_);
    waiting_.push_back(&tenant);
  }
  if (line.entries.empty()) line.used = std::max(line.used, tenant.present);
  line.entries.push_back(std::move(entry));
}

const FairQueue::Entry& FairQueue::Peek() const {
  const auto [tenant, lane] = Next();
  return tenant->lanes[lane].entries.front();
}

FairQueue::Entry FairQueue::Pop() {
  const auto [tenant, lane] = Next();
  Line& line = tenant->lanes[lane];
  present_ = std::max(present_, tenant->used);
  tenant->present = std::max(tenant->present, line.used);
  if (--tenant->size == 0) std::erase(waiting_, tenant);
  Entry entry = std::move(line.entries.front());
  line.entries.pop_front();
  return entry;
}

void FairQueue::Charge(Account account, Nanoseconds time) {
  account.tenant->used += time;
  account.tenant->lanes[account.lane].used += time;
}

FairQueue::Account FairQueue::Next() const {
  Tenant* tenant = *std::ranges::min_element(waiting_, {}, &Tenant::used);
  const Line* line = std::ranges::min_element(tenant->lanes, {}, [](const Line& each) {
    return each.entries.empty() ? Nanoseconds::max() : each.used;
  });
  return {tenant, static_cast<Lane>(line - tenant->lanes.data())};
}

}  // namespace variate::server
