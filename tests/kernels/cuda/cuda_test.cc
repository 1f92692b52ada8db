// What is particular to the GPU.
#include <cstdlib>
#include <random>

#include "gmock/gmock.h"
#include "kernels/cuda/cuda_backend.h"
#include "kernels/cuda/work.h"
#include "kernels/open_backend.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/cuda/user_kernels.h"

namespace variate {
namespace {

using ::testing::HasSubstr;

template <typename T>
std::span<T> As(const Buffer& buffer) {
  return {reinterpret_cast<T*>(buffer.bytes().data()), buffer.bytes().size() / sizeof(T)};
}

TEST_F(GpuTest, WordsEqualThoseOfCurandsDeviceApi) {
  const auto buffer = MustAllocate(backend(), 10'001 * sizeof(uint32_t));
  const std::span<uint32_t> words = As<uint32_t>(*buffer);
  for (const Address& address :
       {Address(), Address{.seed = 1234, .subsequence = 7, .offset = 3},
        Address{.seed = ~uint64_t{0}, .subsequence = ~0u, .offset = (uint64_t{1} << 34) - 5000},
        Address{.seed = uint64_t{1} << 40, .offset = uint64_t{1} << 63}}) {
    ASSERT_TRUE(DrawWithCurand(address, words));
    EXPECT_TRUE(std::ranges::equal(
        words, Draw<uint32_t>(backend(), Source("bits", {}), address, words.size())));
  }
}

template <typename T>
std::vector<MathResults<T>> ChooseArguments(std::span<MathResults<T>> results) {
  std::mt19937_64 random(1);
  std::vector<MathResults<T>> on_host;
  for (MathResults<T>& each : results) {
    each.x = random() % 2 == 0 ? BitCast<T>(static_cast<UintOf<T>>(random()))
                               : std::normal_distribution<T>(0, 30)(random);
    on_host.push_back(Evaluate(each.x));
  }
  return on_host;
}

TEST_F(GpuTest, PortableMathHasTheHostsBits) {
  const auto narrow = MustAllocate(backend(), 100'000 * sizeof(MathResults<float>));
  const auto wide = MustAllocate(backend(), 100'000 * sizeof(MathResults<double>));
  const auto narrow_on_host = ChooseArguments(As<MathResults<float>>(*narrow));
  const auto wide_on_host = ChooseArguments(As<MathResults<double>>(*wide));
  ASSERT_TRUE(EvaluateOnGpu(As<MathResults<float>>(*narrow), As<MathResults<double>>(*wide)));
  EXPECT_TRUE(std::ranges::equal(narrow->bytes(), std::as_bytes(std::span(narrow_on_host))));
  EXPECT_TRUE(std::ranges::equal(wide->bytes(), std::as_bytes(std::span(wide_on_host))));
}

TEST_F(GpuTest, LongSlicesReduceToTheBitsOfShortOnes) {
  constexpr uint64_t kCount = cuda::kLongSlice + 123'457;
  for (const Dtype dtype : {Dtype::kFloat32, Dtype::kFloat64}) {
    const auto reduce = [&](uint64_t max_part) {
      return Reduce(backend(), Source("normal", {{"loc", 1.0}, {"scale", 2.0}}, dtype),
                    AllStatistics(EvenBins{50, -3, 3}), {.seed = 3, .offset = 5}, kCount, max_part);
    };
    EXPECT_EQ(reduce(kCount).statistics, reduce(1 << 20).statistics);
    EXPECT_EQ(reduce(kCount).histogram->counts, reduce(1 << 20).histogram->counts);
  }
}

TEST_F(GpuTest, RunningOutOfMemoryFailsOnlyThatRequest) {
  const auto buffer = backend().Allocate(2 * backend().info().memory_bytes, Memory::kDevice);
  EXPECT_EQ(buffer.status().code(), absl::StatusCode::kResourceExhausted);
  const DistributionSource source = Source("poisson", {{"lam", 3.0}});
  EXPECT_EQ(DrawBytes(backend(), source, {}, 100), DrawBytes(FastestCpu(), source, {}, 100));
}

using GpuDeathTest = GpuTest;

TEST_F(GpuDeathTest, AfterAFaultEveryCallIsUnavailable) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto fault = [&] {
    const auto plan = MustPrepare(backend(), {Source("bits", {}), ValuesSink()});
    const auto buffer = MustAllocate(backend(), 8);
    const Slice slice = {plan.get(), {}, 1, buffer->bytes().data()};
    const bool unavailable =
        !Trap() && absl::IsUnavailable(backend().Launch({&slice, 1})) &&
        absl::IsUnavailable(backend().Allocate(8, Memory::kHost).status()) &&
        absl::IsUnavailable(backend().Prepare({Source("poisson", {{"lam", 3.0}}), {}}).status());
    std::_Exit(unavailable ? 0 : 1);
  };
  EXPECT_EXIT(fault(), testing::ExitedWithCode(0), "");
}

TEST(OpenBackendTest, AnOldCardIsNamed) {
  EXPECT_EQ(cuda::CheckComputeCapability("Tesla V100", 7, 0).message(),
            "Tesla V100 has compute capability 7.0, and 7.5 is the oldest supported");
  EXPECT_TRUE(cuda::CheckComputeCapability("Tesla T4", 7, 5).ok());
  EXPECT_TRUE(cuda::CheckComputeCapability("B200", 10, 0).ok());
}

TEST(OpenBackendTest, AMissingGpuIsAnErrorOrTheReasonForTheCpu) {
  EXPECT_EQ(OpenBackend({.choice = BackendChoice::kCuda, .device = 999}).status().code(),
            absl::StatusCode::kFailedPrecondition);
  const std::unique_ptr<Backend> backend = OpenBackend({.device = 999}).value();
  EXPECT_EQ(backend->info().backend, "cpu");
  EXPECT_THAT(backend->info().reason, HasSubstr("no usable GPU: "));
}

}  // namespace
}  // namespace variate
