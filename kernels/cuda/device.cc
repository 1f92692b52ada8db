#include "kernels/cuda/device.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace variate::cuda {
namespace {

// The pool gives freed memory back to the driver only while it holds more than this.
constexpr uint64_t kPooledBytes = uint64_t{2} << 30;

absl::StatusCode CodeOf(cudaError_t error) {
  switch (error) {
    case cudaErrorMemoryAllocation:
      return absl::StatusCode::kResourceExhausted;
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidKernelImage:
    case cudaErrorInvalidPtx:
    case cudaErrorInvalidValue:
    case cudaErrorJitCompilationDisabled:
    case cudaErrorJitCompilerNotFound:
    case cudaErrorLaunchOutOfResources:
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
      return absl::StatusCode::kInternal;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

class CudaBuffer final : public Buffer {
 public:
  using Free = std::function<cudaError_t(void*)>;

  CudaBuffer(Device& device, void* memory, size_t size, Free free)
      : device_(device), bytes_(static_cast<std::byte*>(memory), size), free_(std::move(free)) {}

  ~CudaBuffer() override {
    // A failure is remembered, and reported by the next call that can report it.
    if (device_.Enter().ok()) device_.Check(free_(bytes_.data()), "free memory").IgnoreError();
  }

  std::span<std::byte> bytes() const override { return bytes_; }

 private:
  Device& device_;
  std::span<std::byte> bytes_;
  Free free_;
};

}  // namespace

absl::Status Device::Enter() { return Check(cudaSetDevice(number_), "use the GPU"); }

absl::Status Device::Check(cudaError_t error, std::string_view action) {
  if (error != cudaSuccess && CodeOf(error) == absl::StatusCode::kUnavailable) {
    cudaError_t none = cudaSuccess;
    failure_.compare_exchange_strong(none, error);
  }
  const cudaError_t failure = failure_;
  if (failure == cudaSuccess && error == cudaSuccess) return absl::OkStatus();
  return {failure == cudaSuccess ? CodeOf(error) : absl::StatusCode::kUnavailable,
          absl::StrCat("could not ", action, ": ",
                       cudaGetErrorString(failure == cudaSuccess ? error : failure))};
}

absl::StatusOr<Stream> Device::NewStream() {
  cudaStream_t stream = nullptr;
  absl::Status status = Enter();
  status.Update(Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream"));
  if (!status.ok()) return status;
  return Stream(stream);
}

absl::StatusOr<int> Device::FloatsPerDouble() {
  int ratio = 0;
  ABSL_RETURN_IF_ERROR(
      Check(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, number_),
            "describe the GPU"));
  return ratio;
}

absl::Status Device::Start() {
  ABSL_ASSIGN_OR_RETURN(transfers_, NewStream());
  cudaMemPool_t pool = nullptr;
  ABSL_RETURN_IF_ERROR(Check(cudaDeviceGetDefaultMemPool(&pool, number_), "pool memory"));
  uint64_t kept = kPooledBytes;
  return Check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
               "pool memory");
}

absl::StatusOr<std::unique_ptr<Buffer>> Device::Allocate(size_t bytes, Memory memory) {
  ABSL_RETURN_IF_ERROR(Enter());
  void* start = nullptr;
  if (memory == Memory::kHost) {
    // With unified addressing, which all supported devices have, kernels can use pinned pointers.
    ABSL_RETURN_IF_ERROR(
        Check(cudaMallocHost(&start, bytes), absl::StrCat("pin ", bytes, " bytes")));
    return std::make_unique<CudaBuffer>(*this, start, bytes, cudaFreeHost);
  }
  cudaStream_t stream = transfers_.get();
  const std::string action = absl::StrCat("allocate ", bytes, " bytes");
  // Kernels may load 16 bytes at a time, also from an empty buffer.
  ABSL_RETURN_IF_ERROR(
      Check(cudaMallocAsync(&start, std::max(bytes, (bytes | 15) + 1), stream), action));
  auto buffer = std::make_unique<CudaBuffer>(
      *this, start, bytes, [stream](void* freed) { return cudaFreeAsync(freed, stream); });
  // Other streams may use the memory only after this.
  ABSL_RETURN_IF_ERROR(Check(cudaStreamSynchronize(stream), action));
  return buffer;
}

absl::StatusOr<std::unique_ptr<Buffer>> Device::Upload(std::span<const std::byte> bytes) {
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Buffer> buffer, Allocate(bytes.size(), Memory::kDevice));
  ABSL_RETURN_IF_ERROR(Copy(bytes, buffer->bytes().data()));
  return buffer;
}

absl::Status Device::Copy(std::span<const std::byte> from, std::byte* to) {
  ABSL_RETURN_IF_ERROR(Enter());
  ABSL_RETURN_IF_ERROR(Check(
      cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyDefault, transfers_.get()), "copy"));
  return Check(cudaStreamSynchronize(transfers_.get()), "copy");
}

}  // namespace variate::cuda
