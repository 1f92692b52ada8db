// Writes values to an open file.
#ifndef VARIATE_CLIENT_CPP_FILE_WRITER_H_
#define VARIATE_CLIENT_CPP_FILE_WRITER_H_

#include <sys/types.h>

#include <map>
#include <memory>
#include <mutex>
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

  // No two writes may overlap.
  absl::Status Write(absl::Cord bytes, off_t position);

 private:
  class Window;
  struct OpenWindow {
    std::shared_ptr<Window> window;
    size_t claimed_bytes = 0;
  };

  // The window that begins at `start`. It is let go once all of its bytes have been claimed.
  std::shared_ptr<Window> Claim(off_t start, size_t bytes);

  const int descriptor_;
  const off_t mappable_bytes_;
  std::mutex mutex_;
  std::map<off_t, OpenWindow> windows_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_FILE_WRITER_H_
