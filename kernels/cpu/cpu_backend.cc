#include "kernels/cpu/cpu_backend.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hwy/targets.h"
#include "kernels/job/recipe.h"
#include "kernels/job/summary_tree.h"

namespace variate::cpu {
namespace {

constexpr std::align_val_t kAlignment{64};

// Rough times on one core, to size slices by.
constexpr double kNanosecondsPerCost = 0.7;
constexpr int kHistogramCost = 2;

class CpuPlan final : public Plan {
 public:
  CpuPlan(const Job& job, Recipe recipe)
      : Plan({.job = job,
              .dtype = recipe.source.dtype,
              .nanoseconds_per_sample =
                  kNanosecondsPerCost *
                  (recipe.source.cost + (recipe.sink.binning.slots > 0 ? kHistogramCost : 0)),
              .table_bytes = recipe.table_bytes()}),
        recipe_(std::move(recipe)) {}

  const Recipe& recipe() const { return recipe_; }

 private:
  Recipe recipe_;
};

class CpuBuffer final : public Buffer {
 public:
  explicit CpuBuffer(std::span<std::byte> bytes) : bytes_(bytes) {}
  ~CpuBuffer() override { ::operator delete(bytes_.data(), kAlignment); }

  std::span<std::byte> bytes() const override { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

int UsableCpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof(cpus), &cpus) == 0
             ? CPU_COUNT(&cpus)
             : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(const Kernels& kernels, int threads, std::string reason) : kernels_(kernels) {
    info_.backend = "cpu";
    info_.reason = std::move(reason);
    info_.name = hwy::TargetName(kernels.target);
    info_.memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    info_.concurrent_launches = threads > 0 ? threads : UsableCpus();
    info_.multiprocessors = info_.concurrent_launches;
  }

  const DeviceInfo& info() const override { return info_; }

  uint64_t UsedMemoryBytes() const override { return 0; }

  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job) override {
    absl::StatusOr<Recipe> recipe = MakeRecipe(job);
    if (!recipe.ok()) return recipe.status();
    return std::make_shared<CpuPlan>(job, *std::move(recipe));
  }

  absl::Status Launch(std::span<const Slice> slices) override {
    for (const Slice& slice : slices) {
      const Recipe& recipe = static_cast<const CpuPlan*>(slice.plan)->recipe();
      if (recipe.sink.reduces) {
        Reduce(recipe, slice);
      } else {
        Fill(recipe.source, slice.address, slice.count, slice.values);
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory) override {
    void* memory = ::operator new(bytes, kAlignment, std::nothrow);
    if (memory == nullptr) {
      return absl::ResourceExhaustedError(absl::StrCat("no memory for ", bytes, " bytes"));
    }
    return std::make_unique<CpuBuffer>(std::span(static_cast<std::byte*>(memory), bytes));
  }

 private:
  void Fill(const SourceRecipe& source, Address address, uint64_t count, void* values) const {
    kernels_.fill[source.kernel](source.sampler, source.cells.data(), address, count, values);
  }

  void Reduce(const Recipe& recipe, const Slice& slice) const {
    const auto& [source, sink] = recipe;
    const size_t dtype = static_cast<size_t>(source.dtype) - 1;
    std::vector<uint64_t>& counts = slice.partial->counts;
    counts.assign(sink.binning.slots, 0);
    SummaryTree tree;
    alignas(64) std::byte tile[kTileSize * sizeof(double)];
    for (uint64_t start = 0; start < slice.count; start += kTileSize) {
      const int count = static_cast<int>(std::min<uint64_t>(kTileSize, slice.count - start));
      Fill(source, Advance(slice.address, start), count, tile);
      tree.Add(start, kernels_.summarise[dtype](tile, count, sink.wanted));
      if (!counts.empty()) {
        kernels_.count[dtype](tile, count, sink.binning, sink.thresholds.data(), counts.data());
      }
    }
    slice.partial->summary = tree.Root();
  }

  const Kernels& kernels_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Backend> MakeBackend(const Kernels& kernels, int threads, std::string reason) {
  return std::make_unique<CpuBackend>(kernels, threads, std::move(reason));
}

}  // namespace variate::cpu
