// Matrix products on the CPU, through OpenBLAS.
#ifndef VARIATE_KERNELS_CPU_CPU_BLAS_H_
#define VARIATE_KERNELS_CPU_CPU_BLAS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "kernels/reduce/matrix_product.h"

namespace variate::cpu {

// The first call loads the library.
absl::StatusOr<std::shared_ptr<const Plan>> PrepareProduct(const Job& job);

// On the calling thread.
void Multiply(const Patch& patch);

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_CPU_BLAS_H_
