#include "server/streams/redo_log.h"

#include <bit>
#include <cstring>
#include <optional>

#include "absl/crc/crc32c.h"

namespace variate::server {
namespace {

// A record begins a page, so that a torn write harms no earlier one.
constexpr size_t kPageBytes = 4096;
constexpr size_t kFileBytes = 256 * kPageBytes;

struct Header {
  uint64_t generation = 0;
  uint32_t size = 0;
  uint32_t checksum = 0;
};
static_assert(std::endian::native == std::endian::little);

size_t RecordBytes(std::string_view changes) {
  return (sizeof(Header) + changes.size() + kPageBytes - 1) / kPageBytes * kPageBytes;
}

uint32_t Checksum(std::string_view changes) {
  return static_cast<uint32_t>(absl::ComputeCrc32c(changes));
}

// The changes of the whole record of this generation that `bytes` begin with.
std::optional<std::string_view> ChangesAt(std::string_view bytes, uint64_t generation) {
  Header header;
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.generation != generation || header.size == 0) return std::nullopt;
  const std::string_view changes = bytes.substr(sizeof(header), header.size);
  return Checksum(changes) == header.checksum ? std::optional(changes) : std::nullopt;
}

}  // namespace

std::error_code RedoLog::Open(const std::string& path, uint64_t generation) {
  Seal();
  std::string bytes;
  if (const std::error_code error = file_->Open(path, kFileBytes, bytes)) return error;
  // The first write to a hole would cost a sync of the file system's own journal.
  const size_t size = bytes.size();
  bytes.resize(kFileBytes);
  if (size < kFileBytes) {
    if (const auto error = file_->Write(std::string_view(bytes).substr(size), size)) return error;
  }
  size_t next = 0;
  for (size_t start = 0; start < kFileBytes; start += kPageBytes) {
    const auto changes = ChangesAt(std::string_view(bytes).substr(start), generation);
    if (!changes) continue;
    // Each record was on disk before the next was written, so only the last can be torn.
    if (start != next) return std::make_error_code(std::errc::bad_message);
    changes_ += *changes;
    next += RecordBytes(*changes);
  }
  return {};
}

bool RedoLog::HasRoomFor(std::string_view changes) const {
  return changes.size() <= kMaxChangeBytes && end_ + RecordBytes(changes) <= kFileBytes;
}

std::error_code RedoLog::Append(std::string_view changes) {
  const Header header = {generation_, static_cast<uint32_t>(changes.size()), Checksum(changes)};
  // Writing part of a page that has left the system's cache would first read it.
  std::string record(RecordBytes(changes), '\0');
  std::memcpy(record.data(), &header, sizeof(header));
  changes.copy(record.data() + sizeof(header), changes.size());
  if (const std::error_code error = file_->Write(record, end_)) return error;
  end_ += record.size();
  changes_ += changes;
  return {};
}

void RedoLog::Seal() { end_ = kFileBytes; }

void RedoLog::Restart(uint64_t generation) {
  generation_ = generation;
  end_ = 0;
  changes_.clear();
}

}  // namespace variate::server
