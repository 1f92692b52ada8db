// Variate's rows, through the interface that the server uses. Run it from the repository's root.
#include <algorithm>
#include <atomic>
#include <fstream>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernels/job/families.h"
#include "kernels/job/reduction.h"
#include "kernels/open_backend.h"
#include "kernels/program/compile.h"
#include "tests/benchmarks/kernels/timing.h"

namespace variate {
namespace {

using Named = std::pair<std::string, DistributionSource>;

// The rows of distributions.txt.
std::vector<Named> Sources() {
  std::vector<Named> sources;
  std::ifstream file("tests/benchmarks/kernels/distributions.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    const std::vector<std::string> words = absl::StrSplit(line, ' ');
    std::string work = words[0];
    DistributionSource source = {words[0], {}, {}};
    ForEachForm([&](const auto& family, auto) {
      for (const auto& [name, fallback] : family.parameters) {
        if (family.name == source.name && fallback) source.arguments[std::string(name)] = *fallback;
      }
    });
    for (const std::string& word : std::span(words).subspan(1)) {
      if (const size_t equals = word.find('='); equals != std::string::npos) {
        const double value = std::stod(word.substr(equals + 1));
        source.arguments[word.substr(0, equals)] =
            source.name == "integers" ? Argument(absl::int128(value)) : Argument(value);
        absl::StrAppend(&work, " ", word);
      } else {
        source.dtype = *std::ranges::find(kDtypes, word, NameOf);
        sources.emplace_back(absl::StrCat(work, " ", word), source);
      }
    }
  }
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
  std::vector<std::function<void()>> preparations;
  const auto add_launch = [&](const std::string& work, const DistributionSource& source,
                              uint64_t streams, uint64_t each, uint64_t offset) {
    const auto prepared =
        std::async(std::launch::deferred, [=, &backend] {
          const auto plan = backend.Prepare({source, ValuesSink()}).value();
          std::vector<Slice> slices(streams);
          for (uint64_t i = 0; i < streams; ++i) {
            slices[i] = {plan.get(),
                         {.engine = source.feed.engine, .seed = i, .offset = offset},
                         each / plan->columns(),
                         values + i * each * SizeOf(plan->dtype())};
          }
          return std::pair(plan, slices);
        }).share();
    preparations.emplace_back([prepared] { prepared.wait(); });
    return AddRow(name(work), streams * each,
                  [&backend, prepared] { return backend.Launch(prepared.get().second).ok(); });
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
    if (work == "uniform float32" || work == "normal float32") {
      DistributionSource fed = source;
      fed.feed = {.engine = Engine::kXorwow};
      add_launch("XORWOW " + work, fed, 1, count, 0);
      fed.feed = {.engine = Engine::kScrambledSobol, .dimensions = kPointDimensions};
      add_launch("Sobol " + work, fed, 1, count, 0);
    }
    if (source.name != "normal") continue;
    add_reduction(work + " to mean and variance",
                  {source, StatisticsSink{{Statistic::kMean, Statistic::kVariance}, {}}});
    if (source.dtype != Dtype::kFloat32) continue;
    add_reduction(work + " to 256 bins", {source, StatisticsSink{{}, EvenBins{256, -6, 6}}});
    add_launch(work + " from an odd offset", source, 1, count, 1);
    if (device == "gpu") add_launch("1024 streams of 1024", source, kStreams, kStreamCount, 0);
  }
  if (device == "gpu") {
    for (const auto& [work, source] : Sources()) {
      if (work != "normal float32") continue;
      add_launch(work + " kept up for two seconds", source, 1, count, 0)->MinTime(0.3);
    }
  }

  // The kernels compile side by side.
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (size_t i = next++; i < preparations.size(); i = next++) preparations[i]();
    });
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
