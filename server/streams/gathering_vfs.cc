#include "server/streams/gathering_vfs.h"

#include <iterator>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"

namespace variate::server {
namespace {

// The largest page, and so the largest write that SQLite's own file systems expect.
constexpr size_t kMaxWriteBytes = 65536;

// The file below follows it in memory.
struct Log : sqlite3_file {
  static Log& Of(sqlite3_file* file) { return *static_cast<Log*>(file); }

  sqlite3_file* below() { return reinterpret_cast<sqlite3_file*>(this + 1); }

  // A failure ends the transaction, so the bytes are dropped either way.
  int Flush() {
    if (held.empty()) return SQLITE_OK;
    const int result =
        below()->pMethods->xWrite(below(), held.data(), static_cast<int>(held.size()), start);
    held.clear();
    return result;
  }

  std::string held;
  sqlite3_int64 start = 0;
};

template <auto kMethod, typename... Arguments>
int Pass(sqlite3_file* file, Arguments... arguments) {
  sqlite3_file* below = Log::Of(file).below();
  return (below->pMethods->*kMethod)(below, arguments...);
}

template <auto kMethod, typename... Arguments>
int FlushAndPass(sqlite3_file* file, Arguments... arguments) {
  const int result = Log::Of(file).Flush();
  return result == SQLITE_OK ? Pass<kMethod>(file, arguments...) : result;
}

int Write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  Log& log = Log::Of(file);
  if (offset != log.start + std::ssize(log.held) || log.held.size() + size > kMaxWriteBytes) {
    if (const int result = log.Flush(); result != SQLITE_OK) return result;
    log.start = offset;
  }
  log.held.append(static_cast<const char*>(bytes), size);
  return SQLITE_OK;
}

// What is still held belongs to no commit.
int Close(sqlite3_file* file) {
  const int result = Pass<&sqlite3_io_methods::xClose>(file);
  std::destroy_at(&Log::Of(file));
  return result;
}

constexpr sqlite3_io_methods LogMethods() {
  using Methods = sqlite3_io_methods;
  Methods methods{};
  methods.iVersion = 1;
  methods.xClose = Close;
  methods.xWrite = Write;
  methods.xRead = FlushAndPass<&Methods::xRead>;
  methods.xTruncate = FlushAndPass<&Methods::xTruncate>;
  methods.xSync = FlushAndPass<&Methods::xSync>;
  methods.xFileSize = FlushAndPass<&Methods::xFileSize>;
  methods.xLock = Pass<&Methods::xLock>;
  methods.xUnlock = Pass<&Methods::xUnlock>;
  methods.xCheckReservedLock = Pass<&Methods::xCheckReservedLock>;
  methods.xFileControl = Pass<&Methods::xFileControl>;
  methods.xSectorSize = Pass<&Methods::xSectorSize>;
  methods.xDeviceCharacteristics = Pass<&Methods::xDeviceCharacteristics>;
  return methods;
}

constexpr sqlite3_io_methods kLogMethods = LogMethods();

}  // namespace

GatheringVfs::GatheringVfs()
    : name_(absl::StrCat("gathering-", absl::Hex(this))),
      layer_{*sqlite3_vfs_find(nullptr), sqlite3_vfs_find(nullptr)} {
  layer_.zName = name();
  layer_.szOsFile += sizeof(Log);
  layer_.xOpen = [](sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* out) {
    sqlite3_vfs* below = static_cast<Layer*>(vfs)->below;
    if ((flags & SQLITE_OPEN_WAL) == 0) return below->xOpen(below, path, file, flags, out);
    Log* log = std::construct_at(static_cast<Log*>(file));
    const int result = below->xOpen(below, path, log->below(), flags, out);
    // SQLite closes exactly those files that have methods.
    log->pMethods = log->below()->pMethods != nullptr ? &kLogMethods : nullptr;
    return result;
  };
  sqlite3_vfs_register(&layer_, /*makeDflt=*/0);
}

GatheringVfs::~GatheringVfs() { sqlite3_vfs_unregister(&layer_); }

}  // namespace variate::server
