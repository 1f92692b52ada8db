#include "tests/server/streams/simulated_disk.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace variate::server {

struct SimulatedDisk::Handle : sqlite3_file {
  static Handle& Of(sqlite3_file* base) { return *static_cast<Handle*>(base); }
  static SimulatedDisk& DiskOf(sqlite3_vfs* vfs) {
    return *static_cast<SimulatedDisk*>(vfs->pAppData);
  }

  static int Read(sqlite3_file* base, void* out, int size, sqlite3_int64 offset) {
    const std::string& content = Of(base).file->content;
    std::memset(out, 0, size);
    const size_t start = std::min<size_t>(offset, content.size());
    return std::cmp_equal(content.copy(static_cast<char*>(out), size, start), size)
               ? SQLITE_OK
               : SQLITE_IOERR_SHORT_READ;
  }

  static sqlite3_io_methods Methods() {
    sqlite3_io_methods methods{};
    methods.iVersion = 1;
    methods.xClose = [](sqlite3_file*) { return SQLITE_OK; };
    methods.xRead = Read;
    methods.xWrite = [](sqlite3_file* base, const void* bytes, int size, sqlite3_int64 offset) {
      return Of(base).disk->Write(
          *Of(base).file,
          {static_cast<size_t>(offset), std::string(static_cast<const char*>(bytes), size)});
    };
    methods.xTruncate = [](sqlite3_file* base, sqlite3_int64 size) {
      return Of(base).disk->Write(*Of(base).file, {static_cast<size_t>(size), std::nullopt});
    };
    methods.xSync = [](sqlite3_file* base, int) { return Of(base).disk->Sync(*Of(base).file); };
    methods.xFileSize = [](sqlite3_file* base, sqlite3_int64* size) {
      *size = std::ssize(Of(base).file->content);
      return SQLITE_OK;
    };
    methods.xLock = methods.xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; };
    methods.xCheckReservedLock = [](sqlite3_file*, int* reserved) {
      *reserved = 0;
      return SQLITE_OK;
    };
    methods.xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; };
    methods.xSectorSize = [](sqlite3_file*) { return 4096; };
    methods.xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; };
    return methods;
  }

  SimulatedDisk* disk;
  File* file;
};

class SimulatedDisk::Durable final : public DurableFile {
 public:
  explicit Durable(SimulatedDisk& disk) : disk_(disk) {}

  std::error_code Open(const std::string& path, size_t most_bytes, std::string& bytes) override {
    file_ = &disk_.files_[path];
    bytes = file_->content.substr(0, most_bytes);
    return {};
  }

  // In two halves, so that a longer write can tear.
  std::error_code Write(std::string_view given, size_t first_page) override {
    std::string bytes(given);
    bytes.resize(PagesOf(bytes.size()) * kPageBytes);
    const size_t half = std::max(bytes.size() / 2, kPageBytes);
    int result = SQLITE_OK;
    for (size_t start = 0; start < bytes.size() && result == SQLITE_OK; start += half) {
      result = disk_.Write(*file_, {first_page * kPageBytes + start, bytes.substr(start, half)});
    }
    if (result == SQLITE_OK) result = disk_.Sync(*file_);
    if (result == SQLITE_OK) return {};
    return std::make_error_code(result == SQLITE_FULL ? std::errc::no_space_on_device
                                                      : std::errc::io_error);
  }

 private:
  SimulatedDisk& disk_;
  File* file_ = nullptr;
};

std::unique_ptr<DurableFile> SimulatedDisk::MakeFile() { return std::make_unique<Durable>(*this); }

SimulatedDisk::SimulatedDisk() : vfs_(*sqlite3_vfs_find(nullptr)) {
  vfs_.zName = "simulated";
  vfs_.pAppData = this;
  vfs_.szOsFile = sizeof(Handle);
  vfs_.xOpen = [](sqlite3_vfs* vfs, const char* name, sqlite3_file* base, int flags, int* out) {
    static const sqlite3_io_methods kMethods = Handle::Methods();
    SimulatedDisk& disk = Handle::DiskOf(vfs);
    Handle::Of(base) = {{&kMethods}, &disk, &disk.files_[name]};
    if (out != nullptr) *out = flags;
    return SQLITE_OK;
  };
  vfs_.xDelete = [](sqlite3_vfs* vfs, const char* name, int sync) {
    SimulatedDisk& disk = Handle::DiskOf(vfs);
    const int result = disk.Write(disk.files_[name], {0, std::nullopt});
    return result == SQLITE_OK && sync != 0 ? disk.Sync(disk.files_[name]) : result;
  };
  vfs_.xAccess = [](sqlite3_vfs* vfs, const char* name, int, int* exists) {
    *exists = Handle::DiskOf(vfs).files_[name].content.empty() ? 0 : 1;
    return SQLITE_OK;
  };
  sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
}

SimulatedDisk::~SimulatedDisk() {
  sqlite3_vfs_unregister(&vfs_);
  sqlite3_vfs_register(sqlite3_vfs_find("unix"), /*makeDflt=*/1);
}

void SimulatedDisk::LosePower(double survival, std::mt19937_64& random) {
  for (auto& [name, file] : files_) {
    for (const Change& change : std::exchange(file.unsynced, {})) {
      if (std::bernoulli_distribution(survival)(random)) change.ApplyTo(file.synced);
    }
    file.content = file.synced;
  }
}

size_t SimulatedDisk::used_bytes() const {
  size_t bytes = 0;
  for (const auto& [name, file] : files_) bytes += file.content.size();
  return bytes;
}

void SimulatedDisk::Change::ApplyTo(std::string& content) const {
  content.resize(bytes ? std::max(content.size(), offset + bytes->size()) : offset);
  if (bytes) content.replace(offset, bytes->size(), *bytes);
}

bool SimulatedDisk::TakeStep() {
  if (steps_left_ == 0) return false;
  --steps_left_;
  return true;
}

int SimulatedDisk::Write(File& file, Change change) {
  if (!TakeStep()) return SQLITE_IOERR_WRITE;
  const size_t end = change.offset + (change.bytes ? change.bytes->size() : 0);
  if (end > file.content.size() && used_bytes() + end - file.content.size() > capacity_) {
    return SQLITE_FULL;
  }
  change.ApplyTo(file.content);
  file.unsynced.push_back(std::move(change));
  return SQLITE_OK;
}

int SimulatedDisk::Sync(File& file) {
  if (!TakeStep()) {
    if (forgets_) file.unsynced.clear();
    return SQLITE_IOERR_FSYNC;
  }
  for (const Change& change : std::exchange(file.unsynced, {})) change.ApplyTo(file.synced);
  return SQLITE_OK;
}

}  // namespace variate::server
