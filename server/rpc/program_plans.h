// Turns a request's program, with its parameters and arrays, into a plan.
#ifndef VARIATE_SERVER_RPC_PROGRAM_PLANS_H_
#define VARIATE_SERVER_RPC_PROGRAM_PLANS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/rpc/check.h"
#include "variate/v1/source.pb.h"

namespace variate::server {

using Sink = decltype(Job::sink);

// Of the arrays that a job reads.
using Versions = std::map<std::string, uint64_t>;

// Takes milliseconds, or with `may_compile` seconds. The plan holds its inputs, so it must not be
// cached.
absl::StatusOr<std::shared_ptr<const Plan>> PlanProgram(Check& check, const v1::Program& asked,
                                                        const Feed& feed, Sink sink,
                                                        Versions& versions);

// The same for a job whose source is bound. `cached` has its program.
absl::StatusOr<std::shared_ptr<const Plan>> PrepareProgram(Check& check, CachedProgram& cached,
                                                           const Job& job);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_PROGRAM_PLANS_H_
