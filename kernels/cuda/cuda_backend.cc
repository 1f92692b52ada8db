#include "kernels/cuda/cuda_backend.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "kernels/cuda/cuda_plan.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/launcher.h"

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

class CudaBackend final : public Backend {
 public:
  CudaBackend(int number, DeviceInfo info) : info_(std::move(info)), device_(number) {}

  absl::Status Start(SpanBounds spans) {
    absl::StatusOr<Stream> uploads = device_.NewStream();
    if (!uploads.ok()) return uploads.status();
    uploads_ = *std::move(uploads);
    // Loads the kernels now. Loading one at its first launch would stall the others.
    std::vector<const void*> kernels = {CopyKernel()};
    for (int i = 0; i < samplers::All::kSize; ++i) {
      kernels.insert(kernels.end(), {KernelOf(i, false), KernelOf(i, true)});
    }
    for (const void* kernel : kernels) {
      cudaFuncAttributes attributes;
      absl::Status status =
          device_.Check(cudaFuncGetAttributes(&attributes, kernel), "load the kernels");
      if (!status.ok()) return status;
    }
    for (int i = 0; i < kConcurrentLaunches; ++i) {
      auto launcher = Launcher::Make(device_, multiprocessors(), spans);
      if (!launcher.ok()) return launcher.status();
      idle_.push_back(*std::move(launcher));
    }
    return absl::OkStatus();
  }

  const DeviceInfo& info() const override { return info_; }

  uint64_t UsedMemoryBytes() const override {
    size_t free = 0;
    size_t total = 0;
    return device_.Enter().ok() && cudaMemGetInfo(&free, &total) == cudaSuccess ? total - free : 0;
  }

  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job) override {
    return CudaPlan::Make(job, multiprocessors(), device_, uploads_.get());
  }

  absl::Status Launch(std::span<const Slice> slices) override {
    std::unique_ptr<Launcher> launcher;
    {
      const auto any_idle = [this] { return !idle_.empty(); };
      const absl::MutexLock lock(mutex_, absl::Condition(&any_idle));
      launcher = std::move(idle_.back());
      idle_.pop_back();
    }
    absl::Status status = launcher->Launch(slices);
    const absl::MutexLock lock(mutex_);
    idle_.push_back(std::move(launcher));
    return status;
  }

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory memory) override {
    return device_.Allocate(bytes, memory);
  }

 private:
  int multiprocessors() const { return static_cast<int>(info_.multiprocessors); }

  const DeviceInfo info_;
  mutable Device device_;
  Stream uploads_;
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<Launcher>> idle_;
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
  auto backend = std::make_unique<CudaBackend>(options.device, *std::move(info));
  const absl::Status status =
      backend->Start(options.span ? SpanBounds{*options.span, *options.span} : SpanBounds{});
  if (!status.ok()) return absl::FailedPreconditionError(status.message());
  return backend;
}

}  // namespace variate::cuda
