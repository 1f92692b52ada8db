// Times reductions on the GPU as the server runs them, through the scheduler but without gRPC.
// reductions.py runs it beside the peers.
#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/open_backend.h"
#include "kernels/reduce/matrix_product.h"
#include "kernels/reduce/segment_reduction.h"
#include "server/scheduler/reduce_task.h"
#include "tests/benchmarks/kernels/timing.h"

namespace variate {
namespace {

constexpr uint64_t kElements = uint64_t{1} << 28;

class Rows {
 public:
  void AddAll() {
    const Array matrix = Normals({kElements});
    for (const uint64_t columns :
         {4, 8, 16, 50, 64, 128, 256, 1000, 4096, 16384, 1 << 20, 1 << 26}) {
      const uint64_t rows = kElements / columns;
      const Transform weighted =
          Transform::Of("x * b[row]", Dtype::kFloat32, {{"b", Normals({rows})}}).value();
      AddSegments(absl::StrCat("rows of ", columns), matrix,
                  {nullptr, Segments(rows, columns), columns, false, weighted});
    }
    for (const uint64_t columns : {4, 16384, 1 << 26}) {
      AddSegments(absl::StrCat(columns, " columns"), matrix,
                  {nullptr, Segments(1, kElements / columns), columns, true});
    }
    AddRagged("ragged up to 31", matrix, 32, 0);
    AddRagged("ragged up to 2047", matrix, 2048, 0);
    AddRagged("ragged with a giant", matrix, 32, kElements / 2);
    AddSegments("medians of 1024", matrix, {nullptr, Segments(kElements / 1024, 1024)},
                {.statistics = {Statistic::kQuantile}, .bins = {}, .probabilities = {0.5}});
    AddRange("dot product", ArraySource{matrix}, kElements, {{Statistic::kSum}, {}},
             Transform::Times(Dtype::kFloat32, Normals({kElements})).value());
    AddRange("quantile of 1e11 normals", kNormal, 100'000'000'000,
             {.statistics = {Statistic::kQuantile}, .bins = {}, .probabilities = {0.999}});
    AddRange("kurtosis of normals", kNormal, 16 * kElements, {{Statistic::kKurtosis}, {}});
    AddProduct();
  }

 private:
  std::shared_ptr<Buffer> Allocate(uint64_t bytes) {
    return backend_->Allocate(bytes, Memory::kDevice).value();
  }
  std::shared_ptr<const Plan> Prepare(const Job& job) { return backend_->Prepare(job).value(); }

  Array Normals(const std::vector<uint64_t>& shape) {
    const uint64_t count = shape[0] * (shape.size() > 1 ? shape[1] : 1);
    const std::shared_ptr<Buffer> buffer = Allocate(count * sizeof(float));
    const std::shared_ptr<const Plan> plan = Prepare({kNormal, ValuesSink()});
    const Slice slice = {plan.get(), {.seed = count}, count, buffer->bytes().data()};
    backend_->Launch({&slice, 1}).IgnoreError();
    return {buffer, Dtype::kFloat32, shape};
  }

  bool Run(Passes passes) {
    const auto notices = std::make_shared<std::atomic<int>>();
    const auto task = std::make_shared<server::ReduceTask>(
        scheduler_, std::move(passes),
        server::ReduceTask::Options{.tenant = "", .notify = [notices] { ++*notices; }});
    task->Resume();
    for (int seen = 0;;) {
      while (*notices == seen) continue;
      seen = *notices;
      const auto phase = task->Inspect([](auto, auto) {});
      if (!phase.ok() || *phase == server::ReduceTask::Phase::kDone) return phase.ok();
    }
  }

  std::shared_ptr<const Plan> PrepareSweeps(const AnySource& source, SweepInput input,
                                            StatisticsSink sink) {
    input.values = Prepare({source, ValuesSink()});
    sink.sweeps = std::make_shared<SweepInput>(std::move(input));
    return Prepare({source, std::move(sink)});
  }

  void AddSegments(const std::string& name, const Array& array, const SweepInput& input,
                   const StatisticsSink& sink = {{Statistic::kSum}, {}}) {
    const auto plan =
        std::static_pointer_cast<const SweepPlan>(PrepareSweeps(ArraySource{array}, input, sink));
    const std::shared_ptr<Buffer> results =
        Allocate(input.segments->count() * plan->columns() * sizeof(double));
    AddRow(name, kElements, [=, this] {
      SegmentReduction reduction(*backend_, *plan, server::SamplesIn(*plan, server::kTurnTime));
      return Run(reduction.Run({}, {reinterpret_cast<uint64_t*>(results->bytes().data())}));
    });
  }

  // The lengths are those of reductions.py.
  void AddRagged(const std::string& name, const Array& array, uint64_t period, uint64_t giant) {
    std::vector<uint64_t> offsets = {0, giant};
    for (uint64_t i = 0; offsets.back() < kElements; ++i) {
      offsets.push_back(std::min(kElements, offsets.back() + i * 7919 % period));
    }
    const std::shared_ptr<Buffer> stored = Allocate(offsets.size() * sizeof(uint64_t));
    backend_->Write(std::as_bytes(std::span(offsets)), stored->bytes().data()).IgnoreError();
    const auto survey = [=, this, count = offsets.size() - 1] {
      return Survey::Of(*backend_, *stored, count, 4096);
    };
    AddSegments(name, array, {nullptr, Segments(stored, survey().value())});
    AddRow(name + ", reading new offsets", kElements, [=] { return survey().ok(); });
  }

  void AddRange(const std::string& name, const AnySource& source, uint64_t count,
                const StatisticsSink& sink, std::optional<Transform> transform = {}) {
    const auto plan =
        PrepareSweeps(source, {.values = nullptr, .transform = std::move(transform)}, sink);
    AddRow(name, count,
           [=, this] { return Run(RangeReduction(*plan, {.samples = count}, {}).Run({})); });
  }

  void AddProduct() {
    const Array left = Normals({1000, 100'000});
    const auto plan = std::static_pointer_cast<const ProductPlan>(
        Prepare({ArraySource{left, RightFactor{left, false, true}}, ValuesSink()}));
    const std::shared_ptr<Buffer> result = Allocate(sizeof(float) * 1000 * 1000);
    AddRow("matrix product", 200'000'000'000, [=, this] {
      double progress = 0;
      return Run(plan->Run(result->bytes().data(), progress));
    });
  }

  const DistributionSource kNormal = {"normal", {{"loc", 0.0}, {"scale", 1.0}}, Dtype::kFloat32};
  const std::unique_ptr<Backend> backend_ = OpenBackend({.choice = BackendChoice::kCuda}).value();
  server::Scheduler scheduler_{*backend_, {}};
};

}  // namespace
}  // namespace variate

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  variate::Rows rows;
  rows.AddAll();
  benchmark::RunSpecifiedBenchmarks();
  // The rows hold the backend's memory.
  benchmark::ClearRegisteredBenchmarks();
}
