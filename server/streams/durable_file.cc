#include "server/streams/durable_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <vector>

namespace variate::server {
namespace {

// That of SQLite's files.
constexpr mode_t kMode = 0644;

std::error_code LastError() { return {errno, std::generic_category()}; }

std::error_code SyncFolderOf(const std::filesystem::path& path) {
  const int folder = open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return LastError();
  const std::error_code error = fsync(folder) == 0 ? std::error_code() : LastError();
  close(folder);
  return error;
}

class SystemFile final : public DurableFile {
 public:
  ~SystemFile() override {
    if (descriptor_ >= 0) close(descriptor_);
  }

  std::error_code Open(const std::string& path, size_t most_bytes, std::string& bytes) override {
    descriptor_ = open(path.c_str(), O_RDWR | O_CREAT | O_DSYNC | O_CLOEXEC, kMode);
    if (descriptor_ < 0) return LastError();
    bytes.resize(most_bytes);
    size_t size = 0;
    while (const ssize_t count = read(descriptor_, bytes.data() + size, most_bytes - size)) {
      if (count < 0) return LastError();
      size += count;
    }
    bytes.resize(size);
    // A write that passes the system's cache takes up to half less time. Some file systems refuse.
    fcntl(descriptor_, F_SETFL, O_DIRECT);
    return SyncFolderOf(path);
  }

  std::error_code Write(std::string_view bytes, size_t first_page) override {
    pages_.assign(PagesOf(bytes.size()), {});
    char* const aligned = reinterpret_cast<char*>(pages_.data());
    bytes.copy(aligned, bytes.size());
    bytes = {aligned, pages_.size() * kPageBytes};
    for (size_t offset = first_page * kPageBytes; !bytes.empty();) {
      const ssize_t count =
          pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0) return LastError();
      bytes.remove_prefix(count);
      offset += count;
    }
    return {};
  }

  bool IsRemoved() const override {
    // Once its times have been asked for, Linux journals new ones at the file's next write.
    struct statx file = {};
    return statx(descriptor_, "", AT_EMPTY_PATH, STATX_NLINK, &file) == 0 && file.stx_nlink == 0;
  }

 private:
  struct alignas(kPageBytes) Page {
    char bytes[kPageBytes];
  };

  int descriptor_ = -1;
  std::vector<Page> pages_;
};

}  // namespace

std::unique_ptr<DurableFile> MakeSystemFile() { return std::make_unique<SystemFile>(); }

}  // namespace variate::server
