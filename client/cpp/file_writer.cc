#include "client/cpp/file_writer.h"

#include <sys/uio.h>

#include <cerrno>
#include <climits>
#include <string_view>
#include <vector>

namespace variate::client {

absl::Status WriteAll(int descriptor, absl::Cord bytes, std::optional<off_t> position) {
  std::vector<iovec> parts;
  while (!bytes.empty()) {
    parts.clear();
    for (const std::string_view part : bytes.Chunks()) {
      parts.push_back({const_cast<char*>(part.data()), part.size()});
      if (parts.size() == IOV_MAX) break;
    }
    const int count = static_cast<int>(parts.size());
    const ssize_t written = position ? pwritev(descriptor, parts.data(), count, *position)
                                     : writev(descriptor, parts.data(), count);
    if (written < 0) {
      if (errno == EINTR) continue;
      return absl::ErrnoToStatus(errno, "cannot write the output");
    }
    bytes.RemovePrefix(written);
    if (position) *position += written;
  }
  return absl::OkStatus();
}

absl::Status WriteAll(int descriptor, std::string_view bytes, std::optional<off_t> position) {
  return WriteAll(descriptor, absl::MakeCordFromExternal(bytes, [] {}), position);
}

}  // namespace variate::client
