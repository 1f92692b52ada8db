#include "server/rpc/array_requests.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "server/rpc/array_fields.h"

namespace variate::server {
namespace {

constexpr size_t kMaxListedArrays = 1000;

}  // namespace

absl::Status GetArray(Runtime& runtime, const std::string& tenant,
                      const v1::GetArrayRequest& request, v1::GetArrayResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckName("name", request.name(), runtime.limits));
  const ArrayStore::Reference reference = {request.name()};
  ABSL_ASSIGN_OR_RETURN(const auto readings, runtime.arrays.Read(tenant, {&reference, 1}));
  WriteArray(readings.front().info, *response.mutable_array());
  return absl::OkStatus();
}

absl::Status ListArrays(Runtime& runtime, const std::string& tenant,
                        const v1::ListArraysRequest& request, v1::ListArraysResponse& response) {
  const size_t page_size =
      std::min(ReadPageSize(request.page_size(), runtime.limits), kMaxListedArrays);
  // The array after the page names the next one.
  ArrayStore::Page page = runtime.arrays.List(tenant, request.page_token(), page_size + 1);
  if (page.arrays.size() > page_size) {
    response.set_next_page_token(page.arrays.back().name);
    page.arrays.pop_back();
  }
  for (const ArrayInfo& array : page.arrays) WriteArray(array, *response.add_arrays());
  response.set_used_bytes(page.used_bytes);
  return absl::OkStatus();
}

absl::Status DeleteArray(Check& check, const v1::DeleteArrayRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckName("name", request.name(), check.runtime.limits));
  ABSL_ASSIGN_OR_RETURN(const std::optional<RequestId> id, RequestIdOf(request));
  ABSL_ASSIGN_OR_RETURN(const WriteLedger::Turn turn, check.EnterLedger(id));
  if (turn.answer) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(check.runtime.arrays.Delete(check.tenant, request.name()));
  if (turn.claim) turn.claim->Record({});
  return absl::OkStatus();
}

}  // namespace variate::server
