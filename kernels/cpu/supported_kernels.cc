#include "hwy/targets.h"
#include "kernels/cpu/kernels.h"

namespace variate::cpu {

extern const Kernels kAvx512Kernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kBaselineKernels;

std::vector<const Kernels*> SupportedKernels() {
  std::vector<const Kernels*> supported;
#ifdef __x86_64__
  for (const Kernels* kernels : {&kAvx512Kernels, &kAvx2Kernels}) {
    if ((hwy::SupportedTargets() & kernels->target) != 0) supported.push_back(kernels);
  }
#endif
  supported.push_back(&kBaselineKernels);
  return supported;
}

}  // namespace variate::cpu
