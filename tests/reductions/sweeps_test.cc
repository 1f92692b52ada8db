// Sweeps without a server: under any slicing, and through the GPU's compiler.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "kernels/open_backend.h"
#include "kernels/reduce/segment_reduction.h"

#ifdef VARIATE_HAS_CUDA
#include "kernels/cuda/program/compiler.h"
#include "kernels/cuda/sweep/cuda_sweep_plan.h"
#include "kernels/cuda/sweep/sweep_batch.h"
#endif

namespace variate {
namespace {

class Sweeps : public testing::Test {
 protected:
  // Every statistic, and a histogram, of transformed normals.
  std::shared_ptr<const SweepPlan> PlanFor(const Segments& segments, bool covariance = false) {
    const DistributionSource source = {"normal", {{"loc", 0.0}, {"scale", 1.0}}, Dtype::kFloat32};
    StatisticsSink sink = {.statistics = {},
                           .bins = EvenBins{5, -1, 1},
                           .probabilities = {0.9},
                           .covariance = covariance};
    for (uint32_t i = 1; i < kStatisticsEnd; ++i)
      sink.statistics.push_back(static_cast<Statistic>(i));
    SweepInput input = {backend_->Prepare({source, ValuesSink()}).value(), segments};
    if (!covariance)
      input.transform = Transform::Of("x + column / (row + 1)", Dtype::kFloat32, {}).value();
    sink.sweeps = std::make_shared<SweepInput>(input);
    return std::static_pointer_cast<const SweepPlan>(backend_->Prepare({source, sink}).value());
  }

  // Each pass's slices finish from the last to the first.
  std::vector<std::vector<uint64_t>> Reduce(const SweepPlan& plan, uint64_t slice_samples) {
    SegmentReduction reduction(*backend_, plan, slice_samples);
    Passes passes = reduction.Run({{.seed = 1, .offset = 3}}, {});
    for (Pass* pass = passes.Next(); pass->next; pass = passes.Next()) {
      std::vector<Errand> errands;
      while (!errands.emplace_back(pass->next(slice_samples)).last) continue;
      for (; !errands.empty(); errands.pop_back()) {
        EXPECT_TRUE(backend_->Launch({&errands.back().slice, 1}).ok());
        EXPECT_TRUE(errands.back().finish().ok());
      }
    }
    return reduction.batch();
  }

  const std::unique_ptr<Backend> backend_ = OpenBackend({.choice = BackendChoice::kCpu}).value();
};

TEST_F(Sweeps, NoSlicingChangesABit) {
  for (const Segments& segments : {Segments(500, 37), Segments(1, kMaxSelectedLength + 5)}) {
    const std::shared_ptr<const SweepPlan> plan = PlanFor(segments);
    const std::vector<std::vector<uint64_t>> whole = Reduce(*plan, 1 << 30);
    ASSERT_EQ(whole.front().size(), segments.count());
    EXPECT_EQ(Reduce(*plan, 1), whole);
    EXPECT_EQ(Reduce(*plan, 50'000), whole);
  }
}

TEST_F(Sweeps, BetweenTwoMarksLiesOneSegmentOrLessThanATile) {
  constexpr uint64_t kSegments = 5000, kStride = 100;
  const std::unique_ptr<Buffer> buffer =
      backend_->Allocate((kSegments + 1) * sizeof(uint64_t), Memory::kDevice).value();
  auto* offsets = reinterpret_cast<uint64_t*>(buffer->bytes().data());
  std::mt19937 random(1);
  std::vector<uint64_t> long_ones;
  offsets[0] = 7;
  for (uint64_t i = 0; i < kSegments; ++i) {
    offsets[i + 1] = offsets[i] + (i % 200 == 9 ? kTileSize - 1 + random() % 4 : random() % 400);
    if (offsets[i + 1] - offsets[i] > kTileSize) long_ones.push_back(i);
  }
  const std::shared_ptr<const Survey> survey =
      Survey::Of(*backend_, *buffer, kSegments, kStride).value();
  EXPECT_EQ(survey->marks.front().segment, 0);
  EXPECT_EQ(survey->marks.back().segment, kSegments);
  for (size_t i = 1; i < survey->marks.size(); ++i) {
    const Mark before = survey->marks[i - 1], mark = survey->marks[i];
    ASSERT_EQ(mark.sample, offsets[mark.segment]);
    ASSERT_LT(mark.segment - before.segment - 1, kStride);
    ASSERT_TRUE(mark.segment == before.segment + 1 || mark.sample - before.sample < kTileSize);
  }
  EXPECT_TRUE(std::ranges::equal(survey->stretches, long_ones, {}, &Stretch::segment));
}

#ifdef VARIATE_HAS_CUDA
TEST_F(Sweeps, SmallOnesTakeAsManyLaunchesAsOne) {
  constexpr size_t kClients = 100;
  // Any distinct addresses can stand for the kernels, and for the device's memory.
  cuda::FieldKernels kernels;
  for (cuda::ProgramKernel& kernel : kernels.kernels) kernel.function = &kernel;
  std::vector<std::byte> memory(16 << 20);
  const cuda::SweepBatch::Places places = {{memory.data(), memory.data(), memory.data()}};
  const Operand values = {memory.data()};

  std::vector<std::shared_ptr<const SweepPlan>> plans;
  std::deque<Sweep> sweeps;
  std::vector<cuda::ReadyStep> steps;
  for (size_t i = 0; i < kClients; ++i) {
    const uint64_t length = 9000 + 100 * i;
    plans.push_back(PlanFor({1, length}, /*covariance=*/true));
    Sweep& sweep = sweeps.emplace_back(Sweep{
        {}, {.samples = length}, {{Step::kStatistics}, {Step::kTailMean}, {Step::kHistogram}}});
    for (Step& step : sweep.steps)
      steps.push_back({plans.back().get(), &kernels, &sweep.region, &step, {&values, 1}});
  }
  const cuda::SweepBatch one({steps.data(), 3}, places, 132);
  const cuda::SweepBatch all(steps, places, 132);
  ASSERT_EQ(all.steps(), steps.size());
  // Adding and merging; selecting, adding and merging; counting.
  EXPECT_EQ(one.launches().size(), 6);
  EXPECT_EQ(all.launches().size(), 6);
  for (const auto& launch : all.launches()) EXPECT_EQ(launch.works, kClients);
  EXPECT_EQ(all.counts().size(), 1);
}

TEST_F(Sweeps, EachKernelCompiles) {
  for (int i = 0; i < cuda::kSweepKernels; ++i) {
    const bool crosses = i == cuda::kAddCrossTiles || i == cuda::kMergeCrossTiles;
    const std::string source =
        cuda::SweepSource(*PlanFor({3, 10'000}, crosses), 0, static_cast<cuda::SweepKernel>(i));
    ASSERT_FALSE(source.empty());
    // Turing has code of its own, and Blackwell an assembler with faults of its own.
    for (const int capability : {90, i % 2 == 0 ? 75 : 120}) {
      EXPECT_EQ(cuda::CompileKernel(source, {.compute_capability = capability}).status(),
                absl::OkStatus())
          << source;
    }
  }
}
#endif

}  // namespace
}  // namespace variate
