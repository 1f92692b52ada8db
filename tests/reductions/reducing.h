// A server under test beside one on the CPU, and an oracle for their statistics.
#ifndef VARIATE_TESTS_REDUCTIONS_REDUCING_H_
#define VARIATE_TESTS_REDUCTIONS_REDUCING_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tests/end_to_end/server.h"

namespace variate::testing {

using client::Reduced;
using client::Reduction;
using enum v1::Statistic;

// Every statistic, at three probabilities. Without `extremes` it also takes no values.
Reduction Everything(bool extremes = true);

// The statistics of a result, in order.
std::vector<double> NumbersOf(const v1::ReduceResult& result);

// Compares with the definitions, worked out on sorted values in long double.
void ExpectOracle(const Reduction& reduction, std::span<const double> found,
                  std::span<const double> values);

class Reducing : public WithServer {
 protected:
  // To both servers.
  void Upload(const std::string& name, client::Values values, const client::Shape& shape = {});

  // Expects the same bits, or the same error, from both servers.
  absl::StatusOr<Reduced> Try(const client::Source& source, const client::Origin& origin,
                              uint64_t count, const Reduction& reduction);
  Reduced Of(const std::string& array, const Reduction& reduction);
  std::string ErrorOf(const std::string& array, const Reduction& reduction);

  template <typename T>
  std::vector<T> Draw(const client::Source& source, size_t count, uint64_t seed = 1) {
    std::vector<T> values(count);
    Must(cpu_.Draw(source, client::FromSeed(seed), values));
    return values;
  }

  Workspace other_workspace_;
  Server cpu_server_{other_workspace_, {.backend = "cpu"}};
  client::Client cpu_ = cpu_server_.Connect();

 private:
  absl::StatusOr<Reduced> TryArray(const std::string& array, const Reduction& reduction);
};

}  // namespace variate::testing

#endif  // VARIATE_TESTS_REDUCTIONS_REDUCING_H_
