// Draws from the engines that are not Philox.
#ifndef VARIATE_KERNELS_CPU_ENGINES_H_
#define VARIATE_KERNELS_CPU_ENGINES_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/kernels.h"
#include "kernels/job/recipe.h"
#include "kernels/job/xorwow_pool.h"

namespace variate::cpu {

void FillFromXorwow(const Kernels& kernels, const SamplerRecipe& recipe, XorwowPool& pool,
                    Address address, uint64_t count, std::byte* values);

void FillFromSobol(const Kernels& kernels, const SamplerRecipe& recipe, const Address& address,
                   uint64_t count, std::byte* values);

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_ENGINES_H_
