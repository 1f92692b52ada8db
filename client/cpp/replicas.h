// Which replicas a server's name stands for, and which calls must all go to one of them.
#ifndef VARIATE_CLIENT_CPP_REPLICAS_H_
#define VARIATE_CLIENT_CPP_REPLICAS_H_

#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/message.h"

namespace variate::client {

// Whether a gRPC target lists its addresses.
bool IsAddressList(std::string_view server);

// The HOST:PORT that the replicas' certificates must name: the target's, or the first of its list.
std::string AuthorityOf(std::string_view server);

// The addresses behind a gRPC target, each as a target such as "ipv4:10.0.0.5:50051". Empty for a
// target that the system cannot resolve. gRPC balances by its own resolver, but does not say what
// that found.
std::vector<std::string> ResolveReplicas(std::string_view server);

// Puts first the replica that holds the arrays of `group`. The order of two replicas depends on no
// other, so it is the same for all clients and little changes when one comes or goes.
void RankReplicas(std::string_view group, std::vector<std::string>& replicas);

// Whether the request may concern what only one replica has: arrays, jobs or counters.
bool NeedsHome(const google::protobuf::Message& request);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_REPLICAS_H_
