// Sweeps without a server: under any slicing, and through the GPU's compiler.
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "kernels/open_backend.h"
#include "kernels/reduce/segment_reduction.h"

#ifdef VARIATE_HAS_CUDA
#include "kernels/cuda/program/compiler.h"
#include "kernels/cuda/sweep/cuda_sweep_plan.h"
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

#ifdef VARIATE_HAS_CUDA
TEST_F(Sweeps, EachKernelCompiles) {
  for (int i = 0; i < cuda::kSweepKernels; ++i) {
    const bool crosses = i == cuda::kAddCrossTiles || i == cuda::kMergeCrossTiles;
    const std::string source =
        cuda::SweepSource(*PlanFor({3, 10'000}, crosses), 0, static_cast<cuda::SweepKernel>(i));
    ASSERT_FALSE(source.empty());
    EXPECT_EQ(cuda::CompileKernel(source, {.compute_capability = 90}).status(), absl::OkStatus())
        << source;
  }
}
#endif

}  // namespace
}  // namespace variate
