#include "kernels/cuda/cuda_blas.h"

#include <cublas_v2.h>

#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/reduce/shared_library.h"

namespace variate::cuda {
namespace {

// In float32 operations a nanosecond.
constexpr double kRatePerMultiprocessor = 380;

absl::Status Checked(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return absl::OkStatus();
  return {status == CUBLAS_STATUS_ALLOC_FAILED ? absl::StatusCode::kResourceExhausted
                                               : absl::StatusCode::kInternal,
          absl::StrCat("cuBLAS failed with status ", status)};
}

// cuBLAS is column-major, so it multiplies the transposes in the other order. Its default math mode
// keeps all of float32's digits.
template <typename T>
cublasStatus_t Call(auto gemm, cublasHandle_t handle, const Gemm& call) {
  const T one = 1;
  const T kept = call.accumulates;
  return gemm(handle, call.transpose_right ? CUBLAS_OP_T : CUBLAS_OP_N,
              call.transpose_left ? CUBLAS_OP_T : CUBLAS_OP_N, call.columns, call.rows, call.depth,
              &one, static_cast<const T*>(call.right), call.right_stride,
              static_cast<const T*>(call.left), call.left_stride, &kept,
              static_cast<T*>(call.result), call.result_stride);
}

}  // namespace

struct Blas::Functions {
  decltype(&cublasCreate_v2) create = nullptr;
  decltype(&cublasDestroy_v2) destroy = nullptr;
  decltype(&cublasSetStream_v2) set_stream = nullptr;
  decltype(&cublasSgemm_v2) sgemm = nullptr;
  decltype(&cublasDgemm_v2) dgemm = nullptr;
};

Blas::Blas(Device& device) : device_(device) {}

Blas::~Blas() {
  for (cublasHandle_t handle : idle_) functions_->destroy(handle);
}

absl::StatusOr<std::shared_ptr<const Plan>> Blas::Prepare(const Job& job, int multiprocessors,
                                                          int launches, Effort effort) {
  ABSL_ASSIGN_OR_RETURN(const int floats_per_double, device_.FloatsPerDouble());
  ABSL_ASSIGN_OR_RETURN(
      std::shared_ptr<const Plan> plan,
      ProductPlan::Make(job, kRatePerMultiprocessor * multiprocessors, floats_per_double));
  if (const std::scoped_lock lock(mutex_); functions_ != nullptr) return plan;
  if (effort == Effort::kBrief) return absl::DeadlineExceededError("cuBLAS is not loaded yet");
  ABSL_RETURN_IF_ERROR(Load(launches));
  return plan;
}

absl::Status Blas::Load(int launches) {
  const std::scoped_lock loading(loading_);
  if (functions_ != nullptr) return absl::OkStatus();
  const std::string library = absl::StrCat("libcublas.so.", CUBLAS_VER_MAJOR);
  auto functions = std::make_unique<Functions>();
  absl::Status status = device_.Enter();
  status.Update(LoadFunction(library.c_str(), "cublasCreate_v2", functions->create));
  status.Update(LoadFunction(library.c_str(), "cublasDestroy_v2", functions->destroy));
  status.Update(LoadFunction(library.c_str(), "cublasSetStream_v2", functions->set_stream));
  status.Update(LoadFunction(library.c_str(), "cublasSgemm_v2", functions->sgemm));
  status.Update(LoadFunction(library.c_str(), "cublasDgemm_v2", functions->dgemm));
  std::vector<cublasHandle_t> handles;
  while (status.ok() && std::ssize(handles) < launches) {
    cublasHandle_t handle = nullptr;
    status = Checked(functions->create(&handle));
    if (status.ok()) handles.push_back(handle);
  }
  if (!status.ok()) {
    for (cublasHandle_t handle : handles) functions->destroy(handle);
    return status;
  }
  const std::scoped_lock lock(mutex_);
  functions_ = std::move(functions);
  idle_ = std::move(handles);
  return absl::OkStatus();
}

absl::Status Blas::Multiply(const Patch& patch, cudaStream_t stream) {
  ABSL_RETURN_IF_ERROR(device_.Enter());
  std::unique_lock lock(mutex_);
  cublasHandle_t handle = idle_.back();
  idle_.pop_back();
  lock.unlock();
  const absl::Status enqueued = Enqueue(handle, patch, stream);
  absl::Status status = device_.Check(cudaStreamSynchronize(stream), "multiply matrices");
  status.Update(enqueued);
  lock.lock();
  idle_.push_back(handle);
  return status;
}

absl::Status Blas::Enqueue(cublasContext* handle, const Patch& patch, cudaStream_t stream) const {
  ABSL_RETURN_IF_ERROR(Checked(functions_->set_stream(handle, stream)));
  for (; patch.made < patch.calls.size(); ++patch.made) {
    const Gemm& call = patch.calls[patch.made];
    ABSL_RETURN_IF_ERROR(Checked(call.dtype == Dtype::kFloat32
                                     ? Call<float>(functions_->sgemm, handle, call)
                                     : Call<double>(functions_->dgemm, handle, call)));
  }
  return absl::OkStatus();
}

}  // namespace variate::cuda
