// The refusals of a request id, for streams and arrays alike.
#ifndef VARIATE_SERVER_STREAMS_REQUEST_IDS_H_
#define VARIATE_SERVER_STREAMS_REQUEST_IDS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "server/streams/operation.h"

namespace variate::server {

inline std::string Describe(const RequestId& id) {
  return absl::StrCat("request_id ", id.sequence, " of client ", Quoted(id.client_id));
}

inline absl::Status IdReused(const RequestId& id) {
  return WithReason(absl::InvalidArgumentError(
                        Describe(id) + " was used for another request: each needs a new id"),
                    "REQUEST_ID_REUSED");
}

inline absl::Status IdExpired(const RequestId& id) {
  return WithReason(
      absl::FailedPreconditionError(Describe(id) + " is too old to know whether it was applied"),
      "REQUEST_ID_EXPIRED");
}

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_REQUEST_IDS_H_
