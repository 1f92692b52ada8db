// A file whose writes are on disk when they return.
#ifndef VARIATE_SERVER_STREAMS_DURABLE_FILE_H_
#define VARIATE_SERVER_STREAMS_DURABLE_FILE_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace variate::server {

class DurableFile {
 public:
  virtual ~DurableFile() = default;

  // Creates the file if need be, and gives what it holds, up to `most_bytes`.
  virtual std::error_code Open(const std::string& path, size_t most_bytes, std::string& bytes) = 0;
  // After a failure, any part of `bytes` may be in the file.
  virtual std::error_code Write(std::string_view bytes, size_t offset) = 0;
};

// SQLite's own files may be built to sync with `fsync`, which also waits for their time stamps.
std::unique_ptr<DurableFile> MakeSystemFile();

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_DURABLE_FILE_H_
