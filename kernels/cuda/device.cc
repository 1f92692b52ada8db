#include "kernels/cuda/device.h"

#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"

namespace variate::cuda {
namespace {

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
  if (error != cudaSuccess && error != cudaErrorMemoryAllocation) {
    cudaError_t none = cudaSuccess;
    failure_.compare_exchange_strong(none, error);
  }
  const cudaError_t failure = failure_;
  if (failure == cudaSuccess && error == cudaSuccess) return absl::OkStatus();
  return {failure == cudaSuccess ? absl::StatusCode::kResourceExhausted
                                 : absl::StatusCode::kUnavailable,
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

absl::StatusOr<std::unique_ptr<Buffer>> Device::Allocate(size_t bytes, Memory memory) {
  if (absl::Status status = Enter(); !status.ok()) return status;
  // With unified addressing, which all supported devices have, kernels can use pinned pointers.
  const bool host = memory == Memory::kHost;
  void* start = nullptr;
  absl::Status status = Check(host ? cudaMallocHost(&start, bytes) : cudaMalloc(&start, bytes),
                              absl::StrCat(host ? "pin " : "allocate ", bytes, " bytes"));
  if (!status.ok()) return status;
  return std::make_unique<CudaBuffer>(*this, start, bytes, host ? cudaFreeHost : cudaFree);
}

absl::StatusOr<std::unique_ptr<Buffer>> Device::Upload(std::span<const std::byte> bytes,
                                                       cudaStream_t stream) {
  if (absl::Status status = Enter(); !status.ok()) return status;
  void* start = nullptr;
  absl::Status status = Check(cudaMallocAsync(&start, bytes.size(), stream), "allocate a table");
  if (!status.ok()) return status;
  auto buffer = std::make_unique<CudaBuffer>(
      *this, start, bytes.size(), [stream](void* memory) { return cudaFreeAsync(memory, stream); });
  status = Check(cudaMemcpyAsync(start, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream),
                 "copy a table");
  status.Update(Check(cudaStreamSynchronize(stream), "copy a table"));
  if (!status.ok()) return status;
  return buffer;
}

}  // namespace variate::cuda
