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
  static constexpr size_t kPageBytes = 4096;

  static size_t PagesOf(size_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes; }

  virtual ~DurableFile() = default;

  // Creates the file if need be, and gives what it holds, up to `most_bytes`.
  virtual std::error_code Open(const std::string& path, size_t most_bytes, std::string& bytes) = 0;
  // Writes whole pages: `bytes`, and then zeros. After a failure, any part may be in the file.
  virtual std::error_code Write(std::string_view bytes, size_t first_page) = 0;
  // Whether the open file has lost its name, so that nobody will read it again.
  virtual bool IsRemoved() const { return false; }
};

std::unique_ptr<DurableFile> MakeSystemFile();

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_DURABLE_FILE_H_
