// Variate's rows, through the interface that the server uses. Run it from the repository's root.
#include <fstream>
#include <future>
#include <mutex>
#include <vector>

#include "kernels/job/reduction.h"
#include "kernels/open_backend.h"
#include "kernels/program/compile.h"
#include "tests/benchmarks/kernels/timing.h"

namespace variate {
namespace {

using Named = std::pair<std::string, DistributionSource>;

std::vector<Named> Sources() {
  using enum Dtype;
  std::vector<Named> sources;
  const auto add = [&](const std::string& work, const std::string& name, const Arguments& arguments,
                       std::initializer_list<Dtype> dtypes) {
    for (const Dtype dtype : dtypes) {
      sources.push_back({work + " " + std::string(NameOf(dtype)), {name, arguments, dtype}});
    }
  };
  add("bits", "bits", {}, {kUint32});
  add("uniform", "uniform", {{"low", 0.0}, {"high", 1.0}}, {kFloat32, kFloat64});
  add("normal", "normal", {{"loc", 0.0}, {"scale", 1.0}}, {kFloat32, kFloat64});
  add("lognormal", "lognormal", {{"mean", 0.0}, {"sigma", 1.0}}, {kFloat32, kFloat64});
  add("exponential", "exponential", {{"scale", 1.0}}, {kFloat32, kFloat64});
  add("integers 1000", "integers", {{"high", absl::int128(1000)}}, {kInt32, kInt64});
  add("poisson 10.7", "poisson", {{"lam", 10.7}}, {kInt32, kInt64});
  add("poisson 5000", "poisson", {{"lam", 5000.0}}, {kInt32});
  add("poisson 1e6", "poisson", {{"lam", 1e6}}, {kInt32});
  add("gamma 2.5", "gamma", {{"shape", 2.5}, {"scale", 1.0}}, {kFloat32, kFloat64});
  add("gamma 0.5", "gamma", {{"shape", 0.5}, {"scale", 1.0}}, {kFloat32});
  return sources;
}

// As the server runs it: in slices of half a millisecond, from as many threads as the backend asks.
bool Reduce(Backend& backend, const Plan& plan, uint64_t count) {
  Reduction reduction = Reduction::Create(plan, count).value();
  std::mutex mutex;
  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (const auto part =
               reduction.NextPart(static_cast<uint64_t>(5e5 / plan.nanoseconds_per_sample()))) {
      Partial partial;
      Progress progress = {.first_row = part->start};
      const Slice slice = {&plan,    {.offset = part->start}, part->count, nullptr, &partial,
                           &progress};
      lock.unlock();
      do {
        if (!backend.Launch({&slice, 1}).ok() || !progress.fault.ok()) return;
      } while (plan.runs_program() && progress.done < slice.count);
      lock.lock();
      reduction.Add(*part, partial);
    }
  };
  std::vector<std::future<void>> others(backend.info().concurrent_launches - 1);
  for (auto& other : others) other = std::async(std::launch::async, work);
  work();
  others.clear();
  return reduction.done();
}

void AddRows(const std::string& device, BackendChoice choice, uint64_t count) {
  auto opened = OpenBackend({.choice = choice, .cpu_threads = 1});
  if (!opened.ok()) return;
  // The rows live until the program ends, and so do these.
  Backend& backend = *opened->release();
  std::byte* values =
      backend.Allocate(count * sizeof(double), Memory::kDevice).value().release()->bytes().data();
  benchmark::AddCustomContext(device, backend.info().name);
  const auto name = [&](const std::string& work) { return device + "/" + work + "/Variate"; };
  const auto add_launch = [&](const std::string& work, const DistributionSource& source,
                              uint64_t streams, uint64_t each, uint64_t offset) {
    const auto plan = backend.Prepare({source, ValuesSink()}).value();
    std::vector<Slice> slices(streams);
    for (uint64_t i = 0; i < streams; ++i) {
      slices[i] = {plan.get(),
                   {.seed = i, .offset = offset},
                   each,
                   values + i * each * plan->sample_bytes()};
    }
    AddRow(name(work), streams * each,
           [&backend, plan, slices] { return backend.Launch(slices).ok(); });
  };
  const auto add_reduction = [&](const std::string& work, const Job& job) {
    AddRow(name(work), 8 * count, [&backend, count, plan = backend.Prepare(job).value()] {
      return Reduce(backend, *plan, 8 * count);
    });
  };

  // `units` is what one run counts for.
  const auto add_program = [&](const std::string& work, const char* path, uint64_t runs,
                               int units) {
    std::ifstream file(path);
    const std::string text(std::istreambuf_iterator<char>(file), {});
    const Job job = {ProgramSource{program::Compile(text).value()},
                     StatisticsSink{{Statistic::kMean, Statistic::kStandardError}, {}}};
    AddRow(name(work), runs * units, [&backend, runs, plan = backend.Prepare(job).value()] {
      return Reduce(backend, *plan, runs);
    });
  };
  add_program("Asian option steps", "client/examples/asian_option.vc",
              std::max<uint64_t>(count / 32, 1 << 14), 252);
  add_program("branchy program", "tests/benchmarks/kernels/shielding.vc", count / kBranchyShare, 1);
  add_program("pi program", "client/examples/pi.vc", count, 1);

  for (const auto& [work, source] : Sources()) {
    add_launch(work, source, 1, count, 0);
    if (source.name != "normal") continue;
    add_reduction(work + " to mean and variance",
                  {source, StatisticsSink{{Statistic::kMean, Statistic::kVariance}, {}}});
    if (source.dtype != Dtype::kFloat32) continue;
    add_reduction(work + " to 256 bins", {source, StatisticsSink{{}, EvenBins{256, -6, 6}}});
    add_launch(work + " from an odd offset", source, 1, count, 1);
    if (device == "gpu") add_launch("1024 streams of 1024", source, kStreams, kStreamCount, 0);
  }
}

}  // namespace
}  // namespace variate

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  variate::AddRows("gpu", variate::BackendChoice::kCuda, variate::kGpuCount);
  variate::AddRows("cpu", variate::BackendChoice::kCpu, variate::kCpuCount);
#ifdef VARIATE_HAS_CUDA
  variate::AddCudaPeers();
#endif
#ifdef VARIATE_HAS_MKL
  variate::AddMklPeers();
#endif
  benchmark::RunSpecifiedBenchmarks();
}
