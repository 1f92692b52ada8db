// A value depends on its address and its source, and on nothing else.
#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <random>
#include <set>
#include <thread>

#include "kernels/job/recipe.h"
#include "kernels/job/samplers.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/golden_cases.h"

namespace variate {
namespace {

TEST(GoldenCasesTest, UseEverySampler) {
  std::set<int> kernels;
  for (const GoldenCase& golden : GoldenCases()) {
    const Recipe recipe = MakeRecipe({golden.source, ValuesSink()}).value();
    if (const auto* sampler = std::get_if<SamplerRecipe>(&recipe.source))
      kernels.insert(sampler->kernel);
  }
  EXPECT_EQ(kernels.size(), samplers::All::kSize);
}

class GoldenTest : public EachBackendTest {
 protected:
  // A GPU's kernels compile side by side.
  void SetUp() override {
    EachBackendTest::SetUp();
    if (IsSkipped() || HasFatalFailure() || backend().info().backend != "cuda") return;
    std::atomic<size_t> next = 0;
    std::vector<std::jthread> threads(std::thread::hardware_concurrency());
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (size_t i = next++; i < GoldenCases().size(); i = next++) {
          const GoldenCase& golden = GoldenCases()[i];
          backend().Prepare({golden.source, ValuesSink()}).IgnoreError();
          backend().Prepare({golden.source, AllStatistics(golden.bins)}).IgnoreError();
        }
      });
    }
  }
};
VARIATE_ON_EACH_BACKEND(GoldenTest);

TEST_P(GoldenTest, ValuesAndReductionsHaveTheirDigests) {
  for (const auto& [name, source, bins, values_digest, reduction_digest, address, count] :
       GoldenCases()) {
    const uint64_t values = Digest(DrawBytes(backend(), source, address, count));
    const uint64_t reduction =
        Digest(Reduce(backend(), source, AllStatistics(bins), address, count));
    EXPECT_TRUE(values == values_digest && reduction == reduction_digest)
        << name << " gives " << std::hex << std::showbase << values << ", " << reduction;
  }
}

TEST_P(GoldenTest, ChunksOfAnySizeInOneLaunchMakeTheSameValues) {
  std::mt19937_64 random(1);
  for (const GoldenCase& golden : GoldenCases()) {
    const auto plan = MustPrepare(backend(), {golden.source, ValuesSink()});
    const auto buffer = MustAllocate(backend(), golden.count * plan->sample_bytes());
    std::vector<Slice> slices;
    for (uint64_t start = 0; start < golden.count; start += slices.back().count) {
      const uint64_t count = 1 + random() % (uint64_t{1} << random() % 17);
      slices.push_back({plan.get(), Advance(golden.address, start),
                        std::min(count, golden.count - start),
                        buffer->bytes().data() + start * plan->sample_bytes()});
    }
    std::ranges::shuffle(slices, random);
    MustLaunch(backend(), slices);
    EXPECT_EQ(Digest(buffer->bytes()), golden.values_digest) << golden.name;
  }
}

TEST_P(GoldenTest, OddCountsAndOffsetsArePartOfOneLongDrawAndWriteNothingElse) {
  constexpr size_t kMargin = 64;
  for (const GoldenCase& golden : GoldenCases()) {
    const auto whole = DrawBytes(FastestCpu(), golden.source, golden.address, golden.count + 1000);
    const auto plan = MustPrepare(backend(), {golden.source, ValuesSink()});
    const size_t size = plan->sample_bytes();
    const auto buffer = MustAllocate(backend(), golden.count * size + 2 * kMargin);
    for (const uint64_t count : {uint64_t{1}, uint64_t{3}, golden.count}) {
      for (const uint64_t offset : {1, 3, 1000}) {
        std::byte* const start = buffer->bytes().data();
        std::vector<std::byte> expected(start, start + count * size + 2 * kMargin);
        std::memcpy(&expected[kMargin], &whole[offset * size], count * size);
        const Slice slice = {plan.get(), Advance(golden.address, offset), count, start + kMargin};
        MustLaunch(backend(), {&slice, 1});
        EXPECT_EQ(std::memcmp(start, expected.data(), expected.size()), 0)
            << golden.name << ", " << count << " from " << offset;
      }
    }
  }
}

TEST_P(GoldenTest, ReductionsDoNotDependOnTheirSlicing) {
  for (const GoldenCase& golden : GoldenCases()) {
    for (const uint64_t max_part : {1, 100'000}) {
      EXPECT_EQ(Digest(Reduce(backend(), golden.source, AllStatistics(golden.bins), golden.address,
                              golden.count, max_part)),
                golden.reduction_digest)
          << golden.name << " in parts of " << max_part;
    }
  }
}

TEST_P(GoldenTest, ReductionsFromAnyOffsetEqualThoseOfTheFastestCpu) {
  std::mt19937_64 random(2);
  for (const GoldenCase& golden : GoldenCases()) {
    for (const uint64_t count : {1, 2, 127, 513, 8191, 8192, 8193, 65'537, 200'001}) {
      if (count > golden.count) break;
      const Address address =
          Advance(golden.address, random() >> (IsSobol(golden.address.engine) ? 33 : 1));
      const StatisticsSink sink = AllStatistics(golden.bins);
      EXPECT_EQ(Digest(Reduce(backend(), golden.source, sink, address, count)),
                Digest(Reduce(FastestCpu(), golden.source, sink, address, count)))
          << golden.name << ", " << count << " from " << address.offset;
    }
  }
}

// Draws and reduces every case, `copies` times over, in one launch.
void ExpectDigestsFromOneLaunch(Backend& backend, int copies) {
  struct Request {
    const GoldenCase& golden;
    std::shared_ptr<const Plan> draw;
    std::shared_ptr<const Plan> reduce;
    std::unique_ptr<Buffer> values;
    Partial partial;
  };
  std::deque<Request> requests;
  std::vector<Slice> slices;
  for (int copy = 0; copy < copies; ++copy) {
    for (const GoldenCase& golden : GoldenCases()) {
      const auto draw = MustPrepare(backend, {golden.source, ValuesSink()});
      Request& request = requests.emplace_back(
          golden, draw, MustPrepare(backend, {golden.source, AllStatistics(golden.bins)}),
          MustAllocate(backend, golden.count * draw->sample_bytes()), Partial());
      slices.push_back({draw.get(), golden.address, golden.count, request.values->bytes().data()});
      slices.push_back(
          {request.reduce.get(), golden.address, golden.count, nullptr, &request.partial});
    }
  }
  MustLaunch(backend, slices);
  for (const Request& request : requests) {
    EXPECT_EQ(Digest(request.values->bytes()), request.golden.values_digest) << request.golden.name;
    Reduction reduction = Reduction::Create(*request.reduce, request.golden.count).value();
    reduction.Add({0, request.golden.count}, request.partial);
    EXPECT_EQ(Digest(reduction.Finish().front()), request.golden.reduction_digest)
        << request.golden.name;
  }
}

TEST_P(GoldenTest, AllCasesCanShareALaunch) { ExpectDigestsFromOneLaunch(backend(), 1); }

TEST_F(GpuTest, LaunchesFromManyThreadsKeepTheirDigests) {
  std::vector<std::future<void>> threads;
  for (const int copies : {1, 2, 1, 6}) {
    threads.push_back(std::async(std::launch::async,
                                 [=, this] { ExpectDigestsFromOneLaunch(backend(), copies); }));
  }
  for (auto& thread : threads) thread.get();
}

// Long enough to meet the rarest paths, such as a small alias table's escape.
TEST_F(GpuTest, LongRunsEqualThoseOfTheCpu) {
  const auto digest = [](Backend& on, const GoldenCase& golden) {
    return Digest(Reduce(on, golden.source, AllStatistics(golden.bins), Advance(golden.address, 7),
                         128 * golden.count + 1));
  };
  std::vector<std::future<uint64_t>> on_cpu;
  for (const GoldenCase& golden : GoldenCases()) {
    on_cpu.push_back(std::async(std::launch::async, [&] { return digest(FastestCpu(), golden); }));
  }
  for (size_t i = 0; const GoldenCase& golden : GoldenCases()) {
    EXPECT_EQ(digest(backend(), golden), on_cpu[i++].get()) << golden.name;
  }
}

TEST_P(GoldenTest, ThousandsOfStreamsCanShareALaunch) {
  constexpr uint32_t kStreams = 10'000;
  constexpr uint64_t kCount = 37;
  std::vector<DistributionSource> sources;
  std::vector<std::shared_ptr<const Plan>> plans;
  for (const double lam : {0.5, 10.7, 900.0}) {
    sources.push_back(Source("poisson", {{"lam", lam}}));
    plans.push_back(MustPrepare(backend(), {sources.back(), ValuesSink()}));
  }
  const auto launch = [&](Backend& on, const std::vector<std::shared_ptr<const Plan>>& its_plans) {
    const auto buffer = MustAllocate(on, kStreams * kCount * sizeof(int64_t));
    std::vector<Slice> slices;
    for (uint32_t i = 0; i < kStreams; ++i) {
      slices.push_back({its_plans[i % its_plans.size()].get(),
                        {.seed = i, .subsequence = ~i, .offset = uint64_t{i} * i},
                        kCount,
                        &buffer->bytes()[i * kCount * sizeof(int64_t)]});
    }
    if (&on == &backend()) {
      MustLaunch(on, slices);
    } else {
      for (const Slice& slice : slices) MustLaunch(on, {&slice, 1});
    }
    return Digest(buffer->bytes());
  };
  std::vector<std::shared_ptr<const Plan>> cpu_plans;
  for (const auto& source : sources) {
    cpu_plans.push_back(MustPrepare(FastestCpu(), {source, ValuesSink()}));
  }
  EXPECT_EQ(launch(backend(), plans), launch(FastestCpu(), cpu_plans));
}

}  // namespace
}  // namespace variate
