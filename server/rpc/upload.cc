#include "server/rpc/upload.h"

#include <span>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/arrays/shapes.h"
#include "server/errors.h"
#include "server/rpc/fields.h"
#include "server/streams/request_ids.h"

namespace variate::server {

absl::StatusOr<std::unique_ptr<Upload>> Upload::Open(Runtime& runtime, const std::string& tenant,
                                                     const v1::UploadArrayRequest& first,
                                                     WriteLedger::Callbacks callbacks) {
  ABSL_RETURN_IF_ERROR(RefuseOwnUnknownFields(first));
  ABSL_RETURN_IF_ERROR(CheckName("name", first.name(), runtime.limits));
  ABSL_ASSIGN_OR_RETURN(const std::optional<Dtype> dtype, ReadDtype(first.dtype()));
  if (!dtype) return Missing("dtype");
  ABSL_ASSIGN_OR_RETURN(const uint64_t elements, CountElements(first.shape()));
  std::unique_ptr<Upload> upload(new Upload(runtime.backend));
  upload->expected_bytes_ = elements * SizeOf(*dtype);

  // A repeat may cut its values into other messages.
  v1::UploadArrayRequest header = first;
  header.clear_values();
  ABSL_ASSIGN_OR_RETURN(upload->id_, RequestIdOf(header));
  if (upload->id_) {
    ABSL_ASSIGN_OR_RETURN(upload->turn_,
                          runtime.writes.Enter(tenant, *upload->id_, std::move(callbacks)));
    if (upload->turn_.waits()) return nullptr;
    if (upload->turn_.answer) return upload;
  }
  const ArrayInfo array = {first.name(), *dtype, {first.shape().begin(), first.shape().end()}};
  ABSL_ASSIGN_OR_RETURN(upload->draft_, runtime.arrays.Begin(tenant, {array}));
  return upload;
}

absl::Status Upload::Add(const v1::UploadArrayRequest& part) {
  ABSL_RETURN_IF_ERROR(RefuseOwnUnknownFields(part));
  const uint64_t start = received_bytes_;
  received_bytes_ += part.values().size();
  if (received_bytes_ > expected_bytes_) return WrongSize(received_bytes_);
  // One copy here is faster than a wait for the device at each of the cord's pieces.
  absl::Cord values = part.values();
  const std::string_view bytes = values.Flatten();
  if (id_) checksum_ = absl::ExtendCrc32c(checksum_, bytes);
  if (!draft_ || bytes.empty()) return absl::OkStatus();
  return backend_.Write(std::as_bytes(std::span(bytes)), &draft_->bytes(0)[start]);
}

absl::StatusOr<ArrayInfo> Upload::Finish() {
  if (received_bytes_ != expected_bytes_) return WrongSize(received_bytes_);
  const auto checksum = static_cast<uint32_t>(checksum_);
  if (turn_.answer) {
    if (turn_.answer->checksum != checksum) return IdReused(*id_);
    return turn_.answer->arrays.front();
  }
  const WriteAnswer answer = {.arrays = draft_->Publish(), .checksum = checksum};
  if (turn_.claim) turn_.claim->Record(answer);
  return answer.arrays.front();
}

absl::Status Upload::WrongSize(uint64_t bytes) const {
  return NotAllowed("the size of the values", absl::StrCat(bytes, " bytes"),
                    absl::StrCat("be ", expected_bytes_, ", as the shape and the dtype say"));
}

}  // namespace variate::server
