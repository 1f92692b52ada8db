// Matrix products on the GPU, through cuBLAS.
#ifndef VARIATE_KERNELS_CUDA_CUDA_BLAS_H_
#define VARIATE_KERNELS_CUDA_CUDA_BLAS_H_

#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/cuda/device.h"
#include "kernels/reduce/matrix_product.h"

struct cublasContext;

namespace variate::cuda {

// It loads the library at the first product. Thread-safe.
class Blas {
 public:
  explicit Blas(Device& device);
  ~Blas();

  // `launches` may run at once.
  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job, int multiprocessors,
                                                      int launches, Effort effort);

  // Returns when the patch is done.
  absl::Status Multiply(const Patch& patch, cudaStream_t stream);

 private:
  struct Functions;

  absl::Status Load(int launches);
  absl::Status Enqueue(cublasContext* handle, const Patch& patch, cudaStream_t stream) const;

  Device& device_;
  std::mutex loading_;
  std::mutex mutex_;
  std::unique_ptr<const Functions> functions_;
  std::vector<cublasContext*> idle_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_CUDA_BLAS_H_
