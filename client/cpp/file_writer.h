// Writes values to an open file.
#ifndef VARIATE_CLIENT_CPP_FILE_WRITER_H_
#define VARIATE_CLIENT_CPP_FILE_WRITER_H_

#include <sys/types.h>

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/cord.h"

namespace variate::client {

// Writes all of `bytes` at `position`, or without one at the descriptor's own, which then advances.
absl::Status WriteAll(int descriptor, absl::Cord bytes, std::optional<off_t> position = {});
absl::Status WriteAll(int descriptor, std::string_view bytes, std::optional<off_t> position = {});

// Writes to a regular file from many threads at once.
class PlacedWriter {
 public:
  explicit PlacedWriter(int descriptor);

  absl::Status Write(const absl::Cord& bytes, off_t position) const;

 private:
  int descriptor_;
  bool maps_well_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_FILE_WRITER_H_
