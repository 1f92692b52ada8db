// Runs the examples that client.sh cuts out of docs/cpp-client.md.
#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <numeric>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "variate/client/bit_generator.h"
#include "variate/client/client.h"

namespace vc = variate::client;

int main() {
  vc::Client client = vc::Client::Connect().value();
  const std::vector<std::function<absl::Status()>> examples = {
#include "examples.inc"
  };
  absl::Status status = examples.empty() ? absl::NotFoundError("no examples") : absl::OkStatus();
  for (const auto& example : examples) status.Update(example());
  std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
