// Times reductions on the GPU as the server runs them, through the scheduler but without gRPC.
// reductions.py runs it beside the peers.
#include <atomic>
#include <functional>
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
    for (const uint64_t columns :
         {4, 8, 16, 33, 50, 64, 128, 256, 300, 1000, 4096, 16384, 1 << 20, 1 << 26}) {
      Add(absl::StrCat("rows of ", columns),
          [=, this] { return WeightedRows(Segments(kElements / columns, columns), columns); });
    }
    for (const uint64_t columns : {4, 100, 16384, 1 << 22, 1 << 26}) {
      Add(absl::StrCat(columns, " columns"), [=, this] {
        return OfSegments({nullptr, Segments(1, kElements / columns), columns, true});
      });
    }
    for (const uint64_t period : {8, 32, 256, 600, 2048, 30'000}) {
      AddRagged(absl::StrCat("ragged up to ", period - 1), period, 0);
    }
    AddRagged("ragged with a giant", 32, kElements / 2);
    Add("medians of 1024", [this] {
      return OfSegments({nullptr, Segments(kElements / 1024, 1024)},
                        {.statistics = {Statistic::kQuantile}, .bins = {}, .probabilities = {0.5}});
    });
    Add("dot product", [this] {
      return OfRange(ArraySource{matrix_}, kElements, {{Statistic::kSum}, {}},
                     Transform::Times(Dtype::kFloat32, Normals({kElements})).value());
    });
    Add("quantile of 1e11 normals", [this] {
      return OfRange(kNormal, 100'000'000'000,
                     {.statistics = {Statistic::kQuantile}, .bins = {}, .probabilities = {0.999}});
    });
    Add("kurtosis of normals",
        [this] { return OfRange(kNormal, 16 * kElements, {{Statistic::kKurtosis}, {}}); });
    Add("matrix product", [this] { return OfProduct(); });
  }

 private:
  using Call = std::function<bool()>;

  // Only the rows that run compile their kernels, and not while they are timed.
  static void Add(const std::string& name, const std::function<Call()>& make) {
    AddRow(name, kElements, [make, call = Call()]() mutable {
      if (!call) call = make();
      return call();
    });
  }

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

  Call OfSegments(const SweepInput& input, const StatisticsSink& sink = {{Statistic::kSum}, {}}) {
    const auto plan =
        std::static_pointer_cast<const SweepPlan>(PrepareSweeps(ArraySource{matrix_}, input, sink));
    const std::shared_ptr<Buffer> results =
        Allocate(input.segments->count() * plan->columns() * sizeof(double));
    return [=, this] {
      SegmentReduction reduction(*backend_, *plan, server::SamplesIn(*plan, server::kTurnTime));
      return Run(reduction.Run({}, {reinterpret_cast<uint64_t*>(results->bytes().data())}));
    };
  }

  Call WeightedRows(const Segments& rows, uint64_t row_length) {
    return OfSegments(
        {nullptr, rows, row_length, false,
         Transform::Of("x * b[row]", Dtype::kFloat32, {{"b", Normals({rows.count()})}}).value()});
  }

  // The lengths are those of reductions.py.
  std::shared_ptr<Buffer> Offsets(uint64_t period, uint64_t giant) {
    std::vector<uint64_t> offsets = {0, giant};
    for (uint64_t i = 0; offsets.back() < kElements; ++i) {
      offsets.push_back(std::min(kElements, offsets.back() + i * 7919 % period));
    }
    const std::shared_ptr<Buffer> stored = Allocate(offsets.size() * sizeof(uint64_t));
    backend_->Write(std::as_bytes(std::span(offsets)), stored->bytes().data()).IgnoreError();
    return stored;
  }

  void AddRagged(const std::string& name, uint64_t period, uint64_t giant) {
    const auto survey = [this](const Buffer& offsets) {
      return Survey::Of(*backend_, offsets, offsets.bytes().size() / sizeof(uint64_t) - 1, 4096);
    };
    Add(name, [=, this] {
      const std::shared_ptr<Buffer> offsets = Offsets(period, giant);
      return WeightedRows(Segments(offsets, survey(*offsets).value()), 1);
    });
    if (period != 32) return;
    Add(name + ", reading new offsets", [=, this] {
      return [=, offsets = Offsets(period, giant)] { return survey(*offsets).ok(); };
    });
  }

  Call OfRange(const AnySource& source, uint64_t count, const StatisticsSink& sink,
               std::optional<Transform> transform = {}) {
    const auto plan =
        PrepareSweeps(source, {.values = nullptr, .transform = std::move(transform)}, sink);
    return [=, this] { return Run(RangeReduction(*plan, {.samples = count}, {}).Run({})); };
  }

  Call OfProduct() {
    const Array left = Normals({1000, 100'000});
    const auto plan = std::static_pointer_cast<const ProductPlan>(
        Prepare({ArraySource{left, RightFactor{left, false, true}}, ValuesSink()}));
    const std::shared_ptr<Buffer> result = Allocate(sizeof(float) * 1000 * 1000);
    return [=, this] {
      double progress = 0;
      return Run(plan->Run(result->bytes().data(), progress));
    };
  }

  const DistributionSource kNormal = {"normal", {{"loc", 0.0}, {"scale", 1.0}}, Dtype::kFloat32};
  const std::unique_ptr<Backend> backend_ = OpenBackend({.choice = BackendChoice::kCuda}).value();
  server::Scheduler scheduler_{*backend_, {}};
  const Array matrix_ = Normals({kElements});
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
