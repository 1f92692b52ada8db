// Memory that a backend's launches can use.
#ifndef VARIATE_KERNELS_JOB_BUFFER_H_
#define VARIATE_KERNELS_JOB_BUFFER_H_

#include <cstddef>
#include <memory>
#include <span>

namespace variate {

enum class Memory {
  kHost,    // The host can read it and launches can write it: pinned, on a GPU.
  kDevice,  // Only launches and `Backend::Write` can use it.
};

// Memory aligned to 64 bytes. It must not outlive its backend.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual std::span<std::byte> bytes() const = 0;
};

template <typename T>
T* DataOf(const std::unique_ptr<Buffer>& buffer) {
  return reinterpret_cast<T*>(buffer->bytes().data());
}

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_BUFFER_H_
