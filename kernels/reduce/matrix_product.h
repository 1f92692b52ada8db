// Cuts a product of matrices into patches for a BLAS.
#ifndef VARIATE_KERNELS_REDUCE_MATRIX_PRODUCT_H_
#define VARIATE_KERNELS_REDUCE_MATRIX_PRODUCT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/reduce/passes.h"

namespace variate {

// The arguments of one call of GEMM on row-major matrices, which multiplies by 1.
struct Gemm {
  Dtype dtype = Dtype::kFloat64;
  bool transpose_left = false;
  bool transpose_right = false;
  int rows = 0;
  int columns = 0;
  int depth = 0;
  const void* left = nullptr;
  int left_stride = 0;
  const void* right = nullptr;
  int right_stride = 0;
  // Whether it adds to what the result holds.
  bool accumulates = false;
  void* result = nullptr;
  int result_stride = 0;
};

// A slice of a product: calls that run in order.
struct Patch {
  std::vector<Gemm> calls;
  // The calls that have been made. A slice may be launched again, and must not add them twice.
  mutable size_t made = 0;
};

inline bool IsProduct(const Job& job) {
  const auto* source = std::get_if<ArraySource>(&job.source);
  return source != nullptr && source->times.has_value();
}

// A job for which `IsProduct` holds. Its samples are thousands of multiplications.
class ProductPlan final : public Plan {
 public:
  // The rate, in operations a nanosecond for float32, and how many times slower float64 is fix the
  // patches, and so the result's bits.
  static absl::StatusOr<std::shared_ptr<const Plan>> Make(const Job& job, double rate,
                                                          int floats_per_double = 2);

  std::vector<uint64_t> shape() const { return {rows_, columns_}; }

  // Writes the product to `result`, in the device's memory. `progress` rises from 0 to 1.
  Passes Run(std::byte* result, double& progress) const;

 private:
  using Plan::Plan;

  // From `first` up to `end` in depth.
  Errand ErrandFor(uint64_t patch, uint64_t first, uint64_t end, std::byte* result,
                   double& progress) const;

  uint64_t rows_ = 0;
  uint64_t columns_ = 0;
  uint64_t depth_ = 0;
  // A patch has at most this many rows and columns, and a pass this depth.
  uint64_t side_ = 0;
  uint64_t pass_depth_ = 0;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_MATRIX_PRODUCT_H_
