#include "kernels/cpu/cpu_backend.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "hwy/targets.h"
#include "kernels/cpu/cpu_blas.h"
#include "kernels/cpu/cpu_plan.h"
#include "kernels/cpu/cpu_sweeps.h"

namespace variate::cpu {
namespace {

constexpr std::align_val_t kAlignment{64};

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

  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job, Effort /*effort*/) override {
    if (SweepInputOf(job)) return CpuSweepPlan::Make(kernels_, job);
    if (IsProduct(job)) return PrepareProduct(job);
    ABSL_ASSIGN_OR_RETURN(Recipe recipe, MakeRecipe(job));
    return std::make_shared<CpuPlan>(kernels_, xorwow_, job, std::move(recipe));
  }

  absl::Status Launch(std::span<const Slice> slices) override {
    for (const Slice& slice : slices) {
      if (slice.sweep) {
        ABSL_RETURN_IF_ERROR(static_cast<const CpuSweepPlan*>(slice.plan)->Run(*this, slice));
      } else if (slice.patch) {
        Multiply(*slice.patch);
      } else {
        static_cast<const CpuPlan*>(slice.plan)->Run(slice);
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

  absl::Status Write(std::span<const std::byte> from, std::byte* to) override {
    std::ranges::copy(from, to);
    return absl::OkStatus();
  }

  absl::StatusOr<OffsetScan> ScanOffsets(std::span<const uint64_t> offsets,
                                         uint64_t stride) override {
    OffsetScan scan;
    for (uint64_t i = 0; i + 1 < offsets.size(); ++i) {
      scan.Add(offsets.data(), i);
      if (HasMark(offsets.data(), i, stride) && ++scan.marks <= kMaxMarks) {
        scan.found.push_back({i, offsets[i]});
      }
    }
    return scan;
  }

 private:
  const Kernels& kernels_;
  DeviceInfo info_;
  XorwowPool xorwow_;
};

}  // namespace

std::unique_ptr<Backend> MakeBackend(const Kernels& kernels, int threads, std::string reason) {
  return std::make_unique<CpuBackend>(kernels, threads, std::move(reason));
}

}  // namespace variate::cpu
