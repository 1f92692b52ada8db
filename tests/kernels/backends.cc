#include "tests/kernels/backends.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string_view>

#include "absl/base/no_destructor.h"
#include "hwy/targets.h"
#include "kernels/cpu/cpu_backend.h"
#ifdef VARIATE_HAS_CUDA
#include "kernels/cuda/cuda_backend.h"
#endif

namespace variate {
namespace {

using MaybeBackend = absl::StatusOr<std::unique_ptr<Backend>>;

MaybeBackend Make(const std::string& name) {
  if (name.starts_with("cuda")) {
#ifdef VARIATE_HAS_CUDA
    // CTest gives each test a process, and many need the same hundreds of kernels.
    cuda::Options options = {
        .cache_folder = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../cache"};
    if (name != "cuda") options.span = name == "cuda_odd_spans" ? 1536 : 65536;
    return cuda::MakeBackend(options);
#else
    return absl::FailedPreconditionError("this build has no CUDA backend");
#endif
  }
  const std::vector<const cpu::Kernels*> supported = cpu::SupportedKernels();
  if (name == "fastest") return cpu::MakeBackend(*supported.front(), 1, "");
  if (name == "baseline") return cpu::MakeBackend(*supported.back(), 1, "");
  const int64_t target = name == "avx2" ? HWY_AVX2 : HWY_AVX3;
  const auto found = std::ranges::find(supported, target, &cpu::Kernels::target);
  if (found == supported.end()) return absl::FailedPreconditionError("the processor lacks it");
  return cpu::MakeBackend(**found, 1, "");
}

void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Require(absl::StatusOr<T> result) {
  Require(result.status());
  return *std::move(result);
}

}  // namespace

std::vector<std::string> BackendNames() {
  return {"baseline", "avx2", "avx512", "cuda", "cuda_odd_spans", "cuda_long_spans"};
}

Backend& FastestCpu() {
  static const auto kBackend = cpu::MakeBackend(*cpu::SupportedKernels().front(), 1, "");
  return *kBackend;
}

void BackendTest::Open(const std::string& name) {
  static absl::NoDestructor<std::map<std::string, MaybeBackend>> opened;
  if (!opened->contains(name)) opened->emplace(name, Make(name));
  const MaybeBackend& backend = opened->at(name);
  if (backend.ok()) {
    backend_ = backend->get();
    return;
  }
  const char* demanded = std::getenv("VARIATE_TEST_BACKEND");
  if (name.starts_with("cuda") && demanded != nullptr && std::string_view(demanded) == "cuda") {
    FAIL() << "a GPU is demanded, but " << backend.status().message();
  }
  GTEST_SKIP() << "no " << name << ": " << backend.status().message();
}

std::shared_ptr<const Plan> MustPrepare(Backend& backend, const Job& job) {
  return Require(backend.Prepare(job));
}

void MustLaunch(Backend& backend, std::span<const Slice> slices) {
  Require(backend.Launch(slices));
}

std::unique_ptr<Buffer> MustAllocate(Backend& backend, size_t bytes) {
  std::unique_ptr<Buffer> buffer = Require(backend.Allocate(bytes, Memory::kHost));
  std::memset(buffer->bytes().data(), 0xA5, bytes);
  return buffer;
}

std::vector<std::byte> DrawBytes(Backend& backend, const DistributionSource& source,
                                 const Address& address, uint64_t count) {
  return RunJob(backend, {source, ValuesSink()}, address, count).bytes;
}

std::vector<long double> DrawWide(Backend& backend, const DistributionSource& source,
                                  const Address& address, uint64_t count) {
  return VisitDtype(MustPrepare(backend, {source, ValuesSink()})->dtype(), [&]<typename T>(T) {
    const std::vector<T> values = Draw<T>(backend, source, address, count);
    return std::vector<long double>(values.begin(), values.end());
  });
}

ReductionResult Reduce(Backend& backend, const DistributionSource& source,
                       const StatisticsSink& sink, const Address& address, uint64_t count,
                       uint64_t max_part) {
  return RunJob(backend, {source, sink}, address, count, max_part).results.at(0);
}

Outcome RunJob(Backend& backend, const Job& job, const Address& address, uint64_t count,
               uint64_t max_slice) {
  const auto plan = MustPrepare(backend, job);
  Outcome outcome;
  outcome.fields = plan->fields();
  const auto run = [&](uint64_t start, uint64_t size, std::byte* values, Partial* partial) {
    Progress progress = {.first_row = start};
    const Slice slice = {plan.get(), Advance(address, start), size, values, partial, &progress};
    do {
      MustLaunch(backend, {&slice, 1});
      ++outcome.launches;
    } while (plan->has_progress() && progress.done < size && progress.fault.ok());
    outcome.fault = progress.fault;
    return outcome.fault.ok();
  };
  if (std::holds_alternative<ValuesSink>(job.sink)) {
    const auto buffer = MustAllocate(backend, count * plan->sample_bytes());
    for (uint64_t start = 0; start < count; start += max_slice) {
      std::byte* values = &buffer->bytes()[start * plan->sample_bytes()];
      if (!run(start, std::min(max_slice, count - start), values, nullptr)) return outcome;
    }
    outcome.bytes = {buffer->bytes().begin(), buffer->bytes().end()};
    return outcome;
  }
  Reduction reduction = Require(Reduction::Create(*plan, count));
  while (const std::optional<Reduction::Part> part = reduction.NextPart(max_slice)) {
    Partial partial;
    if (!run(part->start, part->count, nullptr, &partial)) return outcome;
    reduction.Add(*part, partial);
  }
  outcome.results = reduction.Finish();
  return outcome;
}

Array MakeArray(Backend& backend, Dtype dtype, std::vector<uint64_t> shape,
                std::span<const std::byte> values) {
  std::shared_ptr<Buffer> buffer = Require(backend.Allocate(values.size(), Memory::kDevice));
  Require(backend.Write(values, buffer->bytes().data()));
  return {std::move(buffer), dtype, std::move(shape)};
}

DistributionSource IntegersSource(absl::int128 low, absl::int128 high, Dtype dtype) {
  return Source("integers", {{"low", low}, {"high", high}}, dtype);
}

StatisticsSink AllStatistics(std::optional<EvenBins> bins) {
  using enum Statistic;
  return {{kSum, kMean, kVariance, kMin, kMax}, bins};
}

}  // namespace variate
