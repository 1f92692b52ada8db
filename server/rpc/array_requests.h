// Answers the requests about arrays that move no values.
#ifndef VARIATE_SERVER_RPC_ARRAY_REQUESTS_H_
#define VARIATE_SERVER_RPC_ARRAY_REQUESTS_H_

#include <string>

#include "server/rpc/check.h"
#include "variate/v1/arrays.pb.h"

namespace variate::server {

absl::Status GetArray(Runtime& runtime, const std::string& tenant,
                      const v1::GetArrayRequest& request, v1::GetArrayResponse& response);
absl::Status ListArrays(Runtime& runtime, const std::string& tenant,
                        const v1::ListArraysRequest& request, v1::ListArraysResponse& response);
// Freeing takes milliseconds.
absl::Status DeleteArray(Check& check, const v1::DeleteArrayRequest& request);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_ARRAY_REQUESTS_H_
