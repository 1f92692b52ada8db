#include "server/streams/redo_log.h"

#include <bit>
#include <cstring>
#include <optional>

#include "absl/crc/crc32c.h"

namespace variate::server {
namespace {

// A record begins a page, so that a torn write harms no earlier one.
constexpr size_t kPageBytes = DurableFile::kPageBytes;
constexpr size_t kFilePages = 256;
constexpr size_t kFileBytes = kFilePages * kPageBytes;

struct Header {
  uint64_t generation = 0;
  uint32_t size = 0;
  uint32_t checksum = 0;
};
static_assert(std::endian::native == std::endian::little);

size_t RecordPages(std::string_view changes) {
  return DurableFile::PagesOf(sizeof(Header) + changes.size());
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
  const size_t pages = bytes.size() / kPageBytes;
  bytes.resize(kFileBytes);
  const auto from = [&](size_t page) { return std::string_view(bytes).substr(page * kPageBytes); };
  if (pages < kFilePages) {
    if (const std::error_code error = file_->Write(from(pages), pages)) return error;
  }
  for (size_t page = 0, next = 0; page < kFilePages; ++page) {
    const std::optional<std::string_view> changes = ChangesAt(from(page), generation);
    if (!changes) continue;
    // Each record was on disk before the next was written, so only the last can be torn.
    if (page != next) return std::make_error_code(std::errc::bad_message);
    changes_ += *changes;
    next += RecordPages(*changes);
  }
  return {};
}

bool RedoLog::HasRoomFor(std::string_view changes) const {
  return changes.size() <= kMaxChangeBytes && next_page_ + RecordPages(changes) <= kFilePages;
}

std::error_code RedoLog::Append(std::string_view changes) {
  const Header header = {generation_, static_cast<uint32_t>(changes.size()), Checksum(changes)};
  std::string record(reinterpret_cast<const char*>(&header), sizeof(header));
  record += changes;
  if (const std::error_code error = file_->Write(record, next_page_)) return error;
  next_page_ += RecordPages(changes);
  changes_ += changes;
  return {};
}

void RedoLog::Seal() { next_page_ = kFilePages; }

void RedoLog::Restart(uint64_t generation) {
  generation_ = generation;
  next_page_ = 0;
  changes_.clear();
}

}  // namespace variate::server
