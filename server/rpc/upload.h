// An upload, apart from the call that carries it.
#ifndef VARIATE_SERVER_RPC_UPLOAD_H_
#define VARIATE_SERVER_RPC_UPLOAD_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/crc/crc32c.h"
#include "absl/status/statusor.h"
#include "server/rpc/runtime.h"
#include "variate/v1/arrays.pb.h"

namespace variate::server {

// Call `Open`, `Add` for each message from the first on, and `Finish`; or destroy it at any point,
// which changes nothing. The methods block. Not thread-safe.
class Upload {
 public:
  // Null if an earlier attempt is still open: call it again after `on_turn`.
  static absl::StatusOr<std::unique_ptr<Upload>> Open(Runtime& runtime, const std::string& tenant,
                                                      const v1::UploadArrayRequest& first,
                                                      WriteLedger::Callbacks callbacks);

  absl::Status Add(const v1::UploadArrayRequest& part);
  absl::StatusOr<ArrayInfo> Finish();

 private:
  explicit Upload(Backend& backend) : backend_(backend) {}

  absl::Status WrongSize(uint64_t bytes) const;

  Backend& backend_;
  std::optional<RequestId> id_;
  WriteLedger::Turn turn_;
  // Null for a repeat, whose values are only compared.
  std::shared_ptr<ArrayStore::Draft> draft_;
  uint64_t expected_bytes_ = 0;
  uint64_t received_bytes_ = 0;
  absl::crc32c_t checksum_{0};
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_UPLOAD_H_
