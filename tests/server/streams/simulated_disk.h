// A disk in memory that can fill up, stop, and lose what was not synced.
#ifndef VARIATE_TESTS_SERVER_STREAMS_SIMULATED_DISK_H_
#define VARIATE_TESTS_SERVER_STREAMS_SIMULATED_DISK_H_

#include <sqlite3.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "server/streams/durable_file.h"

namespace variate::server {

// It is SQLite's default file system while it lives. It has no locks or shared memory.
class SimulatedDisk {
 public:
  SimulatedDisk();
  SimulatedDisk(const SimulatedDisk&) = delete;
  SimulatedDisk& operator=(const SimulatedDisk&) = delete;
  ~SimulatedDisk();

  std::unique_ptr<DurableFile> MakeFile();

  // After this many more writes and syncs, they all fail, as if the process had died.
  void StopAfter(uint64_t steps) { steps_left_ = steps; }
  void Resume() { steps_left_ = kUnlimited; }

  // As on Linux, what a failed sync covered then stays readable, but no later sync writes it.
  void ForgetWhatFailsToSync() { forgets_ = true; }

  // Each write since its file's last sync survives with this probability. No file may be open.
  void LosePower(double survival, std::mt19937_64& random);

  size_t used_bytes() const;
  void set_capacity(size_t bytes) { capacity_ = bytes; }

 private:
  static constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

  struct Change {
    void ApplyTo(std::string& content) const;

    size_t offset = 0;
    std::optional<std::string> bytes;  // Absent: the file is cut at the offset.
  };

  struct File {
    std::string content;
    std::string synced;
    std::vector<Change> unsynced;
  };

  struct Handle;
  class Durable;

  bool TakeStep();
  int Write(File& file, Change change);
  int Sync(File& file);

  sqlite3_vfs vfs_;
  std::map<std::string, File> files_;
  uint64_t steps_left_ = kUnlimited;
  size_t capacity_ = kUnlimited;
  bool forgets_ = false;
};

}  // namespace variate::server

#endif  // VARIATE_TESTS_SERVER_STREAMS_SIMULATED_DISK_H_
