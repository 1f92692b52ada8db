#include "kernels/cpu/cpu_blas.h"

#include <cblas.h>

#include "absl/status/status_macros.h"
#include "kernels/reduce/shared_library.h"

namespace variate::cpu {
namespace {

constexpr char kLibrary[] = "libopenblas.so.0";
// Of one core, in float32 operations a nanosecond.
constexpr double kRate = 50;

struct Blas {
  Blas() {
    decltype(&openblas_set_num_threads) set_threads = nullptr;
    status.Update(LoadFunction(kLibrary, "cblas_sgemm", sgemm));
    status.Update(LoadFunction(kLibrary, "cblas_dgemm", dgemm));
    status.Update(LoadFunction(kLibrary, "openblas_set_num_threads", set_threads));
    // The launch threads already use every core.
    if (status.ok()) set_threads(1);
  }

  absl::Status status;
  decltype(&cblas_sgemm) sgemm = nullptr;
  decltype(&cblas_dgemm) dgemm = nullptr;
};

const Blas& Loaded() {
  static const Blas kBlas;
  return kBlas;
}

template <typename T>
void Call(auto gemm, const Gemm& call) {
  gemm(CblasRowMajor, call.transpose_left ? CblasTrans : CblasNoTrans,
       call.transpose_right ? CblasTrans : CblasNoTrans, call.rows, call.columns, call.depth, 1,
       static_cast<const T*>(call.left), call.left_stride, static_cast<const T*>(call.right),
       call.right_stride, call.accumulates, static_cast<T*>(call.result), call.result_stride);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> PrepareProduct(const Job& job) {
  ABSL_ASSIGN_OR_RETURN(std::shared_ptr<const Plan> plan, ProductPlan::Make(job, kRate));
  ABSL_RETURN_IF_ERROR(Loaded().status);
  return plan;
}

void Multiply(const Patch& patch) {
  for (; patch.made < patch.calls.size(); ++patch.made) {
    const Gemm& call = patch.calls[patch.made];
    if (call.dtype == Dtype::kFloat32) {
      Call<float>(Loaded().sgemm, call);
    } else {
      Call<double>(Loaded().dgemm, call);
    }
  }
}

}  // namespace variate::cpu
