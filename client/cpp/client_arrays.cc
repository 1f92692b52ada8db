// The client's calls on arrays.
#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cpp/layouts.h"
#include "client/cpp/long_job.h"
#include "client/cpp/session.h"
#include "client/cpp/wire.h"
#include "variate/client/client.h"
#include "variate/v1/arrays.pb.h"

namespace variate::client {
namespace {

constexpr size_t kUploadChunkBytes = size_t{1} << 20;

absl::StatusOr<Array> ArrayOf(const v1::Array& message) {
  ABSL_ASSIGN_OR_RETURN(const Dtype dtype, FromMessage(message.dtype()));
  return Array{
      message.name(), dtype, {message.shape().begin(), message.shape().end()}, message.version()};
}

absl::Status Append(const google::protobuf::RepeatedPtrField<v1::Array>& messages,
                    std::vector<Array>& arrays) {
  for (const v1::Array& message : messages) {
    ABSL_ASSIGN_OR_RETURN(arrays.emplace_back(), ArrayOf(message));
  }
  return absl::OkStatus();
}

absl::Status CheckSize(const Shape& shape, uint64_t count) {
  if (ElementsOf(shape) == count) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the shape (", absl::StrJoin(shape, ", "),
                                                 ") does not hold exactly ", count, " values"));
}

// The values are copied, since gRPC may hold on to a message after its call has ended.
void SendValues(std::string_view bytes, size_t chunk_bytes, Call& call) {
  v1::UploadArrayRequest part;
  for (; bytes.size() > chunk_bytes; bytes.remove_prefix(chunk_bytes)) {
    part.set_values(bytes.substr(0, chunk_bytes));
    if (!call.Send(part)) return;
  }
  part.set_values(bytes);
  call.SendLast(part);
}

}  // namespace

absl::StatusOr<Array> Client::UploadArray(std::string_view name, Values values, Shape shape,
                                          const CallOptions& options) {
  if (shape.empty()) shape = {values.count};
  ABSL_RETURN_IF_ERROR(CheckSize(shape, values.count));
  v1::UploadArrayRequest head;
  head.set_name(name);
  head.set_dtype(static_cast<v1::Dtype>(values.dtype));
  head.mutable_shape()->Assign(shape.begin(), shape.end());
  *head.mutable_request_id() = session_->NextRequestId();

  const std::string_view bytes(static_cast<const char*>(values.data),
                               values.count * SizeOf(values.dtype));
  const size_t chunk_bytes =
      std::clamp<size_t>(session_->limits().message_bytes() / 2, 1, kUploadChunkBytes);
  const auto send_rest = [&](Call& call) { SendValues(bytes, chunk_bytes, call); };
  v1::UploadArrayResponse response;
  ABSL_RETURN_IF_ERROR(session_->Ask(head, response, options, send_rest));
  return ArrayOf(response.array());
}

absl::StatusOr<Filled> Client::FillArrays(const Source& given, const Origin& origin,
                                          const Fill& fill, const CallOptions& options) {
  const Source source = Fitted(given, options);
  ABSL_ASSIGN_OR_RETURN(std::vector<Field> fields,
                        FieldsOf(*session_, source, fill.dtype, options));
  v1::FillArraysRequest request;
  *request.mutable_source() = ToMessage(source, fill.dtype);
  *request.mutable_origin() = origin;
  request.mutable_shape()->Assign(fill.shape.begin(), fill.shape.end());
  request.mutable_names()->Assign(fill.names.begin(), fill.names.end());
  // A retry repeats the request as it is, so that a step that was made is not made again.
  *request.mutable_request_id() = session_->NextRequestId();

  google::protobuf::RepeatedPtrField<v1::Array> made;
  const auto take = [&](v1::FillArraysResponse& response, bool /*first*/) {
    made.Swap(response.mutable_arrays());
  };
  Filled filled;
  ABSL_ASSIGN_OR_RETURN(filled.range, FollowJob<v1::FillArraysResponse>(
                                          *session_, request,
                                          RangeOf(fields, ElementsOf(fill.shape)), options, take));
  ABSL_RETURN_IF_ERROR(Append(made, filled.arrays));
  if (filled.arrays.size() != fields.size()) {
    return absl::DataLossError("the server ended the fill without its arrays");
  }
  return filled;
}

absl::StatusOr<Array> Client::DownloadArray(std::string_view name, Destination values,
                                            const CallOptions& options) {
  ABSL_ASSIGN_OR_RETURN(Array array, GetArray(name, options));
  ABSL_RETURN_IF_ERROR(CheckSize(array.shape, values.count));
  ABSL_RETURN_IF_ERROR(
      Draw(Elements(array.name, array.version), FromIndex(0), values, options).status());
  return array;
}

absl::StatusOr<Array> Client::GetArray(std::string_view name, const CallOptions& options) {
  v1::GetArrayRequest request;
  request.set_name(name);
  v1::GetArrayResponse response;
  ABSL_RETURN_IF_ERROR(session_->Ask(request, response, options));
  return ArrayOf(response.array());
}

absl::StatusOr<ArrayList> Client::ListArrays() {
  ArrayList list;
  v1::ListArraysRequest request;
  v1::ListArraysResponse page;
  do {
    ABSL_RETURN_IF_ERROR(session_->Ask(request, page));
    ABSL_RETURN_IF_ERROR(Append(page.arrays(), list.arrays));
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  list.used_bytes = page.used_bytes();
  return list;
}

absl::Status Client::DeleteArray(std::string_view name, const CallOptions& options) {
  v1::DeleteArrayRequest request;
  request.set_name(name);
  *request.mutable_request_id() = session_->NextRequestId();
  v1::DeleteArrayResponse response;
  return session_->Ask(request, response, options);
}

void Client::DiscardArray(std::string_view name) {
  DeleteArray(name, {.deadline = absl::Now() + absl::Seconds(1)}).IgnoreError();
}

}  // namespace variate::client
