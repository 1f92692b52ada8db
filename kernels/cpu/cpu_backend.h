// The backend that needs no GPU.
#ifndef VARIATE_KERNELS_CPU_CPU_BACKEND_H_
#define VARIATE_KERNELS_CPU_CPU_BACKEND_H_

#include <memory>
#include <string>

#include "kernels/cpu/kernels.h"
#include "kernels/job/backend.h"

namespace variate::cpu {

// `threads` is as `BackendOptions::cpu_threads`, and `reason` as `DeviceInfo::reason`.
std::unique_ptr<Backend> MakeBackend(const Kernels& kernels, int threads, std::string reason);

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_CPU_BACKEND_H_
