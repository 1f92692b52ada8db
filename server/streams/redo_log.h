// Makes small changes durable at the cost of one page.
#ifndef VARIATE_SERVER_STREAMS_REDO_LOG_H_
#define VARIATE_SERVER_STREAMS_REDO_LOG_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "server/streams/durable_file.h"

namespace variate::server {

// A commit of SQLite's writes a page of every table and index that it touches. This log holds the
// changes since the last such commit instead, in a file that never changes its size, so that a sync
// has nothing else to write. Its records belong to a generation, a random number that the commit
// stored. docs/streams.md gives the bytes.
class RedoLog {
 public:
  static constexpr size_t kMaxChangeBytes = 255 << 10;

  explicit RedoLog(std::unique_ptr<DurableFile> file) : file_(std::move(file)) {}

  // Creates the file, or reads that generation's changes. The log then has no room until `Restart`.
  // A damaged one gives `std::errc::bad_message`.
  std::error_code Open(const std::string& path, uint64_t generation);

  // All that was read or appended in this generation, joined.
  std::string_view changes() const { return changes_; }

  bool IsRemoved() const { return file_->IsRemoved(); }
  bool HasRoomFor(std::string_view changes) const;
  // They are on disk if this succeeds. Otherwise they may be, and the caller must `Seal` the log.
  std::error_code Append(std::string_view changes);

  // Leaves no room until `Restart`.
  void Seal();
  // Forgets the changes, which a commit has stored together with the new generation.
  void Restart(uint64_t generation);

 private:
  const std::unique_ptr<DurableFile> file_;
  uint64_t generation_ = 0;
  size_t next_page_ = 0;
  std::string changes_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_REDO_LOG_H_
