// The samplers that the backends have kernels for.
#ifndef VARIATE_KERNELS_JOB_SAMPLERS_H_
#define VARIATE_KERNELS_JOB_SAMPLERS_H_

#include <tuple>
#include <type_traits>

#include "kernels/job/families.h"
#include "kernels/job/packed_sampler.h"
#include "variate/distributions/categorical.h"
#include "variate/distributions/word_uniform.h"

namespace variate {

template <typename... Sampler>
struct SamplerList {
  static constexpr int kSize = sizeof...(Sampler);

  template <typename Wanted>
    requires(std::is_same_v<Wanted, Sampler> || ...)
  static constexpr int IndexOf() {
    int index = 0;
    static_cast<void>(((std::is_same_v<Wanted, Sampler> || (++index, false)) || ...));
    return index;
  }
};

namespace samplers {

// Each `+` adds the samplers that its right side has and the list lacks. For `decltype` only.
template <typename... Have, typename Sampler>
auto operator+(SamplerList<Have...>, std::type_identity<Sampler>)
    -> std::conditional_t<(std::is_same_v<Sampler, Have> || ...), SamplerList<Have...>,
                          SamplerList<Have..., Sampler>>;
template <typename... Have, typename... Sampler>
auto operator+(SamplerList<Have...> have, List<Sampler...>)
    -> decltype((have + ... + std::type_identity<Sampler>()));

template <typename... Distribution>
auto OfForms(std::tuple<Distribution...>*)
    -> decltype((SamplerList<>() + ... + typename Distribution::Samplers()));
template <typename... Family>
auto OfFamilies(const std::tuple<Family...>&) -> decltype(OfForms(
    static_cast<decltype(std::tuple_cat(std::declval<typename Family::Forms>()...))*>(nullptr)));

using All =
    decltype(OfFamilies(kFamilies) + List<WordUniform<float>, WordUniform<double>>() +
             variate::Categorical<int64_t>::Samplers() + variate::Categorical<int32_t>::Samplers());

}  // namespace samplers

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_SAMPLERS_H_
