// The fuzz target of request validation.
#ifndef VARIATE_TESTS_SERVER_RPC_REQUEST_FUZZER_H_
#define VARIATE_TESTS_SERVER_RPC_REQUEST_FUZZER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "google/protobuf/message.h"

namespace variate::server {

// An empty request of each kind that the target takes.
std::span<const google::protobuf::Message* const> FuzzedRequests();

}  // namespace variate::server

// The first byte is an index into `FuzzedRequests`, and the rest is the request. The target checks
// it as the server does and runs the start of what is accepted. It aborts if a refusal is unfit to
// send, or if an accepted request fails. Returns 0 for a request that parses, and otherwise -1.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

#endif  // VARIATE_TESTS_SERVER_RPC_REQUEST_FUZZER_H_
