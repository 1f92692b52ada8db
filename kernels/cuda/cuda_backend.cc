#include "kernels/cuda/cuda_backend.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/synchronization/mutex.h"
#include "kernels/cuda/column_reducer.h"
#include "kernels/cuda/cuda_blas.h"
#include "kernels/cuda/cuda_plan.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/launcher.h"
#include "kernels/cuda/program/program_launcher.h"
#include "kernels/cuda/sweep/offset_kernel.h"
#include "kernels/cuda/sweep/offset_scanner.h"
#include "kernels/cuda/sweep/sweep_launcher.h"

namespace variate::cuda {
namespace {

// While one launch runs, the host finishes the last and prepares the next.
constexpr int kConcurrentLaunches = 2;

std::string VersionText(int version) {
  return absl::StrCat(version / 1000, ".", version % 1000 / 10);
}

absl::StatusOr<DeviceInfo> Describe(int number) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return absl::FailedPreconditionError("no NVIDIA driver is installed");
  if (driver / 1000 < CUDART_VERSION / 1000) {
    return absl::FailedPreconditionError(
        absl::StrCat("the NVIDIA driver supports CUDA ", VersionText(driver),
                     ", but this build needs ", VersionText(CUDART_VERSION)));
  }
  cudaDeviceProp card = {};
  if (const cudaError_t error = cudaGetDeviceProperties(&card, number); error != cudaSuccess) {
    return absl::FailedPreconditionError(
        absl::StrCat("CUDA device ", number, ": ", cudaGetErrorString(error)));
  }
  if (absl::Status status = CheckComputeCapability(card.name, card.major, card.minor);
      !status.ok()) {
    return status;
  }
  if (card.memoryPoolsSupported == 0) {
    return absl::FailedPreconditionError(
        absl::StrCat(card.name, " has no memory pools, which this build needs"));
  }
  return DeviceInfo{.backend = "cuda",
                    .reason = absl::StrCat("CUDA device ", number, " can be used"),
                    .name = card.name,
                    .compute_capability = absl::StrCat(card.major, ".", card.minor),
                    .memory_bytes = card.totalGlobalMem,
                    .multiprocessors = static_cast<uint32_t>(card.multiProcessorCount),
                    .driver_version = VersionText(driver),
                    .runtime_version = VersionText(CUDART_VERSION),
                    .concurrent_launches = kConcurrentLaunches};
}

// All that one launch thread needs.
class Worker {
 public:
  Worker(Device& device, Engines& engines, Blas& blas, std::unique_ptr<Launcher> launcher)
      : device_(device),
        blas_(blas),
        launcher_(std::move(launcher)),
        programs_(device, *launcher_),
        engines_(device, engines, launcher_->stream(), launcher_->multiprocessors()),
        sweeps_(device, launcher_->stream(), launcher_->multiprocessors()) {}

  absl::Status Launch(std::span<const Slice> slices) {
    const auto can_batch = [](const Slice& slice) {
      return !slice.sweep && !slice.patch && static_cast<const CudaPlan*>(slice.plan)->batches();
    };
    if (std::ranges::all_of(slices, can_batch)) return launcher_->Launch(slices);
    std::vector<Slice> batched;
    std::vector<Slice> sweeps;
    for (const Slice& slice : slices) {
      if (slice.sweep || can_batch(slice)) {
        (slice.sweep ? sweeps : batched).push_back(slice);
      } else {
        ABSL_RETURN_IF_ERROR(LaunchAlone(slice));
      }
    }
    ABSL_RETURN_IF_ERROR(
        sweeps_.Launch(sweeps, [this](std::span<const Slice> values) { return Launch(values); }));
    return launcher_->Launch(batched);
  }

 private:
  absl::Status LaunchAlone(const Slice& slice) {
    if (slice.patch) return blas_.Multiply(*slice.patch, launcher_->stream());
    const auto& plan = static_cast<const CudaPlan&>(*slice.plan);
    if (plan.has_progress()) return programs_.Launch(slice);
    if (!plan.uses_other_engine()) {
      return device_.Copy({plan.FirstElement(slice), slice.count * plan.sample_bytes()},
                          slice.values);
    }
    if (plan.record().reduces) return ReduceInPieces(plan, slice);
    return engines_.Launch(plan.kernel(), plan.EngineWorkFor(slice));
  }

  // Another engine's kernel only writes values, which are then reduced as an array's are.
  absl::Status ReduceInPieces(const CudaPlan& plan, Slice slice) {
    constexpr uint64_t kPiece = uint64_t{1} << 23;
    if (piece_ == nullptr) {
      ABSL_ASSIGN_OR_RETURN(piece_, device_.Allocate(kPiece * sizeof(double), Memory::kDevice));
    }
    Progress progress;
    slice.progress = &progress;
    while (progress.done < slice.count) {
      const Slice drawn = {&plan, Advance(slice.address, progress.done),
                           std::min(kPiece, slice.count - progress.done), piece_->bytes().data()};
      ABSL_RETURN_IF_ERROR(engines_.Launch(plan.kernel(), plan.EngineWorkFor(drawn)));
      ABSL_RETURN_IF_ERROR(ReduceColumns(*launcher_, slice, drawn.values, kPiece, drawn.count));
      progress.done += drawn.count;
    }
    return absl::OkStatus();
  }

  Device& device_;
  Blas& blas_;
  std::unique_ptr<Launcher> launcher_;
  ProgramLauncher programs_;
  EngineLauncher engines_;
  SweepLauncher sweeps_;
  std::unique_ptr<Buffer> piece_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Options& options, DeviceInfo info)
      : info_(std::move(info)),
        device_(options.device),
        programs_(device_, {std::stoi(absl::StrReplaceAll(info_.compute_capability, {{".", ""}})),
                            options.cache_folder}) {}

  absl::Status Start(SpanBounds spans) {
    ABSL_RETURN_IF_ERROR(device_.Start());
    // Loads the kernels now. Loading one at its first launch would stall the others.
    std::vector<const void*> kernels = {CopyKernel(), RebuildXorwowKernel(), ScanKernel()};
    for (const Dtype dtype : kDtypes) kernels.push_back(ArrayKernel(dtype));
    for (const auto& [sampler, kernel] : CommonSamplers()) kernels.push_back(kernel);
    for (const void* kernel : kernels) {
      cudaFuncAttributes attributes;
      ABSL_RETURN_IF_ERROR(
          device_.Check(cudaFuncGetAttributes(&attributes, kernel), "load the kernels"));
    }
    for (int i = 0; i < kConcurrentLaunches; ++i) {
      ABSL_ASSIGN_OR_RETURN(auto launcher, Launcher::Make(device_, multiprocessors(), spans));
      idle_.push_back(std::make_unique<Worker>(device_, engines_, blas_, std::move(launcher)));
    }
    return absl::OkStatus();
  }

  const DeviceInfo& info() const override { return info_; }

  uint64_t UsedMemoryBytes() const override {
    size_t free = 0;
    size_t total = 0;
    return device_.Enter().ok() && cudaMemGetInfo(&free, &total) == cudaSuccess ? total - free : 0;
  }

  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job, Effort effort) override {
    if (SweepInputOf(job))
      return CudaSweepPlan::Make(job, multiprocessors(), device_, programs_, effort);
    if (IsProduct(job)) return blas_.Prepare(job, multiprocessors(), kConcurrentLaunches, effort);
    return CudaPlan::Make(job, multiprocessors(), device_, programs_, engines_, effort);
  }

  absl::Status Launch(std::span<const Slice> slices) override {
    std::unique_ptr<Worker> worker;
    {
      const auto any_idle = [this] { return !idle_.empty(); };
      const absl::MutexLock lock(mutex_, absl::Condition(&any_idle));
      worker = std::move(idle_.back());
      idle_.pop_back();
    }
    absl::Status status = worker->Launch(slices);
    const absl::MutexLock lock(mutex_);
    idle_.push_back(std::move(worker));
    return status;
  }

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory memory) override {
    return device_.Allocate(bytes, memory);
  }

  absl::Status Write(std::span<const std::byte> from, std::byte* to) override {
    return device_.Copy(from, to);
  }

  absl::StatusOr<OffsetScan> ScanOffsets(std::span<const uint64_t> offsets,
                                         uint64_t stride) override {
    return cuda::ScanOffsets(device_, offsets, stride);
  }

 private:
  int multiprocessors() const { return static_cast<int>(info_.multiprocessors); }

  const DeviceInfo info_;
  mutable Device device_;
  KernelCache programs_;
  Engines engines_{device_};
  Blas blas_{device_};
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace

absl::Status CheckComputeCapability(std::string_view name, int major, int minor) {
  if (std::pair(major, minor) >= std::pair(7, 5)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(name, " has compute capability ", major, ".",
                                                    minor, ", and 7.5 is the oldest supported"));
}

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const Options& options) {
  absl::StatusOr<DeviceInfo> info = Describe(options.device);
  if (!info.ok()) return info.status();
  auto backend = std::make_unique<CudaBackend>(options, *std::move(info));
  const absl::Status status =
      backend->Start(options.span ? SpanBounds{*options.span, *options.span} : SpanBounds{});
  if (!status.ok()) return absl::FailedPreconditionError(status.message());
  return backend;
}

}  // namespace variate::cuda
