#include "server/arrays/array_store.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/arrays/shapes.h"
#include "server/errors.h"
#include "server/streams/addresses.h"

namespace variate::server {
namespace {

constexpr std::chrono::seconds kExpiryInterval(1);

class DraftBuffer final : public Buffer {
 public:
  explicit DraftBuffer(std::shared_ptr<ArrayStore::Draft> draft) : draft_(std::move(draft)) {}

  std::span<std::byte> bytes() const override { return draft_->bytes(0); }

 private:
  std::shared_ptr<ArrayStore::Draft> draft_;
};

ArrayPolicy WithQuota(ArrayPolicy policy, const DeviceInfo& device) {
  if (policy.bytes == 0) policy.bytes = device.memory_bytes / 4;
  return policy;
}

template <typename... Part>
absl::Status Exhausted(std::string_view reason, const Part&... parts) {
  return WithReason(absl::ResourceExhaustedError(absl::StrCat(parts...)), reason);
}

}  // namespace

// Freeing can be slow, so none is destroyed under the store's lock.
struct ArrayStore::Version {
  Version(ArrayStore& store, Tenant& tenant, ArrayInfo info, uint64_t bytes)
      : store(store), tenant(tenant), info(std::move(info)), bytes(bytes) {
    tenant.bytes += bytes;
    store.bytes_ += bytes;
  }

  ~Version() {
    buffer.reset();
    tenant.bytes -= bytes;
    store.bytes_ -= bytes;
  }

  void Touch() { last_use = store.policy_.clock(); }

  ArrayStore& store;
  Tenant& tenant;
  ArrayInfo info;
  const uint64_t bytes;
  std::unique_ptr<Buffer> buffer;
  std::atomic<int> readers = 0;
  std::atomic<std::chrono::steady_clock::time_point> last_use;
};

ArrayStore::Draft::~Draft() {
  const std::scoped_lock lock(store_.mutex_);
  for (const std::shared_ptr<Version>& version : versions_) {
    const auto name = tenant_.names.find(version->info.name);
    if (--name->second.writers == 0 && !name->second.current) tenant_.names.erase(name);
  }
}

std::span<std::byte> ArrayStore::Draft::bytes(size_t index) const {
  return versions_[index]->buffer->bytes().first(versions_[index]->bytes);
}

std::vector<ArrayInfo> ArrayStore::Draft::Publish() {
  // Random, since nothing about arrays is kept across a restart.
  for (const std::shared_ptr<Version>& version : versions_) version->info.version = SeedFromOs();
  std::vector<std::shared_ptr<Version>> exchanged = std::exchange(versions_, {});
  std::vector<ArrayInfo> published;
  const std::scoped_lock lock(store_.mutex_);
  for (std::shared_ptr<Version>& version : exchanged) {
    version->Touch();
    published.push_back(version->info);
    Name& name = tenant_.names.at(version->info.name);
    --name.writers;
    name.current.swap(version);
  }
  return published;
}

ArrayStore::ArrayStore(Backend& backend, ArrayPolicy policy)
    : backend_(backend),
      policy_(WithQuota(std::move(policy), backend.info())),
      reaper_([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::condition_variable_any never;
        std::unique_lock lock(mutex);
        while (
            !never.wait_for(lock, stop, kExpiryInterval, [&] { return stop.stop_requested(); })) {
          Expire();
        }
      }) {}

ArrayStore::~ArrayStore() {
  reaper_ = {};
  for (auto& [name, tenant] : tenants_) tenant.names.clear();
}

absl::StatusOr<std::shared_ptr<ArrayStore::Draft>> ArrayStore::Begin(
    const std::string& tenant_name, std::vector<ArrayInfo> arrays) {
  std::vector<uint64_t> sizes;
  uint64_t bytes = 0;
  for (const ArrayInfo& array : arrays) {
    ABSL_ASSIGN_OR_RETURN(const uint64_t elements, CountElements(array.shape));
    bytes += sizes.emplace_back(elements * SizeOf(array.dtype));
  }
  std::shared_ptr<Draft> draft;
  {
    const std::scoped_lock lock(mutex_);
    Tenant& tenant = tenants_[tenant_name];
    ABSL_RETURN_IF_ERROR(CheckRoom(tenant, arrays, bytes));
    draft = std::make_shared<Draft>(*this, tenant);
    for (size_t i = 0; i < arrays.size(); ++i) {
      ++tenant.names[arrays[i].name].writers;
      draft->versions_.push_back(
          std::make_shared<Version>(*this, tenant, std::move(arrays[i]), sizes[i]));
    }
  }
  for (const std::shared_ptr<Version>& version : draft->versions_) {
    ABSL_ASSIGN_OR_RETURN(version->buffer, backend_.Allocate(version->bytes, Memory::kDevice));
  }
  return draft;
}

absl::StatusOr<Array> ArrayStore::Scratch(const std::string& tenant, Dtype dtype,
                                          std::vector<uint64_t> shape) {
  // No client can name an array so, and it is never published.
  ABSL_ASSIGN_OR_RETURN(auto draft, Begin(tenant, {{"", dtype, shape}}));
  return Array{std::make_shared<DraftBuffer>(std::move(draft)), dtype, std::move(shape)};
}

absl::StatusOr<std::vector<ArrayStore::Reading>> ArrayStore::Read(
    const std::string& tenant, std::span<const Reference> references) {
  std::vector<Reading> readings;
  const std::scoped_lock lock(mutex_);
  for (const Reference& reference : references) {
    ABSL_ASSIGN_OR_RETURN(const Name* name, Find(tenant, reference.name));
    const ArrayInfo& info = name->current->info;
    if (reference.version.value_or(info.version) != info.version) {
      return WithReason(absl::FailedPreconditionError(absl::StrCat(
                            "array ", Quoted(info.name), " has been replaced: its version is ",
                            info.version, ", not ", *reference.version)),
                        "ARRAY_VERSION_MISMATCH");
    }
    ++name->current->readers;
    std::shared_ptr<const Buffer> buffer(name->current->buffer.get(),
                                         [version = name->current](const Buffer*) {
                                           version->Touch();
                                           --version->readers;
                                         });
    readings.push_back({{std::move(buffer), info.dtype, info.shape}, info});
  }
  return readings;
}

ArrayStore::Page ArrayStore::List(const std::string& tenant_name, const std::string& first_name,
                                  size_t limit) {
  const std::scoped_lock lock(mutex_);
  const Tenant& tenant = tenants_[tenant_name];
  Page page = {.arrays = {}, .used_bytes = tenant.bytes};
  for (auto name = tenant.names.lower_bound(first_name);
       name != tenant.names.end() && page.arrays.size() < limit; ++name) {
    if (name->second.current) page.arrays.push_back(name->second.current->info);
  }
  return page;
}

absl::Status ArrayStore::Delete(const std::string& tenant, const std::string& array) {
  std::shared_ptr<Version> removed;
  const std::scoped_lock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(Name* const name, Find(tenant, array));
  removed.swap(name->current);
  if (name->writers == 0) tenants_[tenant].names.erase(array);
  return absl::OkStatus();
}

void ArrayStore::Expire() {
  const auto now = policy_.clock();
  std::vector<std::shared_ptr<Version>> removed;
  const std::scoped_lock lock(mutex_);
  for (auto& [tenant_name, tenant] : tenants_) {
    for (auto name = tenant.names.begin(); name != tenant.names.end();) {
      auto& [current, writers] = name->second;
      if (writers > 0 || current->readers > 0 ||
          now - current->last_use.load() < policy_.idle_time) {
        ++name;
      } else {
        removed.push_back(std::move(current));
        name = tenant.names.erase(name);
      }
    }
  }
}

ArrayStore::Totals ArrayStore::totals() {
  const std::scoped_lock lock(mutex_);
  Totals totals = {.bytes = bytes_};
  for (const auto& [name, tenant] : tenants_) totals.arrays += tenant.names.size();
  return totals;
}

absl::Status ArrayStore::CheckRoom(const Tenant& tenant, std::span<const ArrayInfo> arrays,
                                   uint64_t bytes) {
  const auto is_new = [&](const ArrayInfo& array) { return !tenant.names.contains(array.name); };
  if (tenant.names.size() + std::ranges::count_if(arrays, is_new) > policy_.arrays) {
    return Exhausted("TOO_MANY_ARRAYS", "the tenant may have ", policy_.arrays,
                     " arrays: delete some, or raise --max-arrays");
  }
  if (const uint64_t held = tenant.bytes; held + bytes > policy_.bytes) {
    return Exhausted("ARRAY_QUOTA_FULL", "the write needs ", bytes, " bytes, and the tenant holds ",
                     held, " of its ", policy_.bytes,
                     ", counting any version that the write would replace: delete arrays, or raise "
                     "--max-array-bytes");
  }
  // Launches and tables need memory too, and a CPU's allocations fail only once they are used.
  if (bytes_ + bytes > std::max(policy_.bytes, backend_.info().memory_bytes / 4 * 3)) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the device has no room for ", bytes, " more bytes of arrays"));
  }
  return absl::OkStatus();
}

absl::StatusOr<ArrayStore::Name*> ArrayStore::Find(const std::string& tenant,
                                                   const std::string& name) {
  std::map<std::string, Name>& names = tenants_[tenant].names;
  const auto found = names.find(name);
  if (found != names.end() && found->second.current) return &found->second;
  return WithReason(
      absl::NotFoundError(absl::StrCat("array ", Quoted(name), " does not exist: arrays do not ",
                                       "outlast a restart of the server, or ",
                                       policy_.idle_time.count(), " s without use")),
      "ARRAY_NOT_FOUND");
}

}  // namespace variate::server
