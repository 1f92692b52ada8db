// Carries one `Reduce` call to its end, with retries.
#ifndef VARIATE_CLIENT_CPP_REDUCE_CALL_H_
#define VARIATE_CLIENT_CPP_REDUCE_CALL_H_

#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/session.h"
#include "variate/client/reduction.h"

namespace variate::client {

struct ReduceAnswer {
  Reduced reduced;
  // If the request is `partial`.
  v1::PartialState state;
};

// `fields` are those of a sample, as for `RangeOf`. It gives the request an id if it needs one.
absl::StatusOr<ReduceAnswer> RunReduction(
    Session& session, v1::ReduceRequest request, std::vector<Field> fields,
    const CallOptions& options, const decltype(Reduction::on_estimates)& on_estimates = {});

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_REDUCE_CALL_H_
