// Remembers the fields of the sources that a client has asked about.
#ifndef VARIATE_CLIENT_CPP_KNOWN_FIELDS_H_
#define VARIATE_CLIENT_CPP_KNOWN_FIELDS_H_

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "variate/client/field.h"

namespace variate::client {

// Thread-safe. When it is full it starts afresh, which costs each source one more call.
class KnownFields {
 public:
  std::optional<std::vector<Field>> Find(const std::string& source) {
    const std::lock_guard lock(mutex_);
    const auto found = fields_.find(source);
    return found == fields_.end() ? std::nullopt : std::optional(found->second);
  }

  void Add(std::string source, std::vector<Field> fields) {
    const std::lock_guard lock(mutex_);
    if (fields_.size() == kMaxSources) fields_.clear();
    fields_.emplace(std::move(source), std::move(fields));
  }

 private:
  static constexpr size_t kMaxSources = 256;

  std::mutex mutex_;
  std::map<std::string, std::vector<Field>> fields_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_KNOWN_FIELDS_H_
