// Memory that a backend's launches can use.
#ifndef VARIATE_KERNELS_JOB_BUFFER_H_
#define VARIATE_KERNELS_JOB_BUFFER_H_

#include <cstddef>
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

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_BUFFER_H_
