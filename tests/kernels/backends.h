// The backends under test, and plain ways to run jobs on them.
#ifndef VARIATE_TESTS_KERNELS_BACKENDS_H_
#define VARIATE_TESTS_KERNELS_BACKENDS_H_

#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/job/backend.h"
#include "kernels/job/reduction.h"

namespace variate {

// Each CPU instruction set, and the GPU in three launch shapes.
std::vector<std::string> BackendNames();

// The widest instruction set of this processor.
Backend& FastestCpu();

// Skips its tests where the backend is missing. With VARIATE_TEST_BACKEND=cuda in the environment,
// a missing GPU fails them instead.
class BackendTest : public testing::Test {
 protected:
  void Open(const std::string& name);
  Backend& backend() const { return *backend_; }

 private:
  Backend* backend_ = nullptr;
};

class EachBackendTest : public BackendTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { Open(GetParam()); }
};

class GpuTest : public BackendTest {
 protected:
  void SetUp() override { Open("cuda"); }
};

#define VARIATE_ON_EACH_BACKEND(Suite)                                 \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(BackendNames()), \
                           [](const auto& info) { return info.param; })

// These throw on an error, which fails the test.
std::shared_ptr<const Plan> MustPrepare(Backend& backend, const Job& job);
void MustLaunch(Backend& backend, std::span<const Slice> slices);
std::unique_ptr<Buffer> MustAllocate(Backend& backend, size_t bytes);

std::vector<std::byte> DrawBytes(Backend& backend, const DistributionSource& source,
                                 const Address& address, uint64_t count);

template <typename T>
std::vector<T> Draw(Backend& backend, DistributionSource source, const Address& address,
                    uint64_t count) {
  source.dtype = kDtypeOf<T>;
  const std::vector<std::byte> bytes = DrawBytes(backend, source, address, count);
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

// The values of any dtype, unrounded.
std::vector<long double> DrawWide(Backend& backend, const DistributionSource& source,
                                  const Address& address, uint64_t count);

ReductionResult Reduce(Backend& backend, const DistributionSource& source,
                       const StatisticsSink& sink, const Address& address, uint64_t count,
                       uint64_t max_part = kMaxSliceSamples);

// What a job's slice gave, once it was done or a run had failed.
struct Outcome {
  absl::Status fault;
  std::vector<Field> fields;
  // For a `ValuesSink`: the samples, one after another.
  std::vector<std::byte> bytes;
  // For a `StatisticsSink`: one for each column.
  std::vector<ReductionResult> results;
  int launches = 0;
};

// Runs any job, in slices of at most `max_slice` samples. Rows count from 0.
Outcome RunJob(Backend& backend, const Job& job, const Address& address, uint64_t count,
               uint64_t max_slice = kMaxSliceSamples);

inline Outcome RunProgram(Backend& backend, const ProgramSource& source, const Address& address,
                          uint64_t count) {
  return RunJob(backend, {source, ValuesSink()}, address, count);
}

Array MakeArray(Backend& backend, Dtype dtype, std::vector<uint64_t> shape,
                std::span<const std::byte> values);

// Shorthands for jobs.
inline DistributionSource Source(std::string name, Arguments arguments,
                                 std::optional<Dtype> dtype = std::nullopt) {
  return {std::move(name), std::move(arguments), dtype};
}
DistributionSource IntegersSource(absl::int128 low, absl::int128 high, Dtype dtype);
StatisticsSink AllStatistics(std::optional<EvenBins> bins = std::nullopt);

}  // namespace variate

#endif  // VARIATE_TESTS_KERNELS_BACKENDS_H_
