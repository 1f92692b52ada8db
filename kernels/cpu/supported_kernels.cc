#include "hwy/targets.h"
#include "kernels/cpu/kernels.h"

namespace variate::cpu {

namespace avx512 {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace baseline {
extern const Kernels kKernels;
}

std::vector<const Kernels*> SupportedKernels() {
  std::vector<const Kernels*> supported;
#ifdef VARIATE_HAS_AVX
  for (const Kernels* kernels : {&avx512::kKernels, &avx2::kKernels}) {
    if ((hwy::SupportedTargets() & kernels->target) != 0) supported.push_back(kernels);
  }
#endif
  supported.push_back(&baseline::kKernels);
  return supported;
}

}  // namespace variate::cpu
