// A folder that is removed with all that it holds.
#ifndef VARIATE_TESTS_SERVER_TEMPORARY_FOLDER_H_
#define VARIATE_TESTS_SERVER_TEMPORARY_FOLDER_H_

#include <cstdlib>
#include <filesystem>
#include <string>

namespace variate::server {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (mkdtemp(path_.data()) == nullptr) std::abort();
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "variate-XXXXXX";
};

}  // namespace variate::server

#endif  // VARIATE_TESTS_SERVER_TEMPORARY_FOLDER_H_
