// Remembers the outputs of the programs that a client has run.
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

// Thread-safe. When it is full it starts afresh, which costs each program one more call.
class KnownFields {
 public:
  std::optional<std::vector<Field>> Find(const std::string& program) {
    const std::lock_guard lock(mutex_);
    const auto found = fields_.find(program);
    return found == fields_.end() ? std::nullopt : std::optional(found->second);
  }

  void Add(std::string program, std::vector<Field> fields) {
    const std::lock_guard lock(mutex_);
    if (fields_.size() == kMaxPrograms) fields_.clear();
    fields_.emplace(std::move(program), std::move(fields));
  }

 private:
  static constexpr size_t kMaxPrograms = 256;

  std::mutex mutex_;
  std::map<std::string, std::vector<Field>> fields_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_KNOWN_FIELDS_H_
