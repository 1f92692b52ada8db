// All tenants' arrays, in the device's memory.
#ifndef VARIATE_SERVER_ARRAYS_ARRAY_STORE_H_
#define VARIATE_SERVER_ARRAYS_ARRAY_STORE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/backend.h"
#include "server/arrays/array_info.h"

namespace variate::server {

// A version is written once, and never changes after it has taken its name. Its memory counts
// against its tenant for as long as anything holds it. Thread-safe. Nothing that the store gives
// out may outlive it.
class ArrayStore {
 private:
  struct Tenant;
  struct Version;

 public:
  struct Reference {
    std::string name;
    // Any other is refused.
    std::optional<uint64_t> version = {};
  };

  // The array is in use until the last copy of its buffer is gone.
  struct Reading {
    Array array;
    ArrayInfo info;
  };

  struct Page {
    std::vector<ArrayInfo> arrays;
    uint64_t used_bytes = 0;
  };

  struct Totals {
    uint64_t arrays = 0;
    uint64_t bytes = 0;
  };

  // New versions that nobody can see yet. Their memory holds other arrays' old values, so all of it
  // must be written before `Publish`.
  class Draft {
   public:
    Draft(ArrayStore& store, Tenant& tenant) : store_(store), tenant_(tenant) {}
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    std::span<std::byte> bytes(size_t index) const;

    // Gives all the versions their names at one instant. Call it at most once.
    std::vector<ArrayInfo> Publish();

   private:
    friend class ArrayStore;

    ArrayStore& store_;
    Tenant& tenant_;
    std::vector<std::shared_ptr<Version>> versions_;
  };

  ArrayStore(Backend& backend, ArrayPolicy policy);
  ~ArrayStore();

  // With the default quota worked out.
  const ArrayPolicy& policy() const { return policy_; }

  // Takes the memory, which can take milliseconds. The names must differ.
  absl::StatusOr<std::shared_ptr<Draft>> Begin(const std::string& tenant,
                                               std::vector<ArrayInfo> arrays);

  // An array that has no name, and holds its memory under the tenant's quota while it lives.
  absl::StatusOr<Array> Scratch(const std::string& tenant, Dtype dtype,
                                std::vector<uint64_t> shape);

  // The current versions, all at one instant.
  absl::StatusOr<std::vector<Reading>> Read(const std::string& tenant,
                                            std::span<const Reference> references);

  // In the byte order of the names, from `first_name` on.
  Page List(const std::string& tenant, const std::string& first_name, size_t limit);

  absl::Status Delete(const std::string& tenant, const std::string& name);

  // Removes the arrays that have been idle for too long. A thread of the store calls it each
  // second.
  void Expire();

  Totals totals();

 private:
  // It exists while it has a version or a writer, and counts against the limit on arrays.
  struct Name {
    std::shared_ptr<Version> current;
    int writers = 0;
  };

  struct Tenant {
    std::map<std::string, Name> names;
    std::atomic<uint64_t> bytes = 0;
  };

  // These two need `mutex_`.
  absl::Status CheckRoom(const Tenant& tenant, std::span<const ArrayInfo> arrays, uint64_t bytes);
  absl::StatusOr<Name*> Find(const std::string& tenant, const std::string& name);

  Backend& backend_;
  const ArrayPolicy policy_;
  std::atomic<uint64_t> bytes_ = 0;

  std::mutex mutex_;
  std::map<std::string, Tenant> tenants_;

  std::jthread reaper_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_ARRAYS_ARRAY_STORE_H_
