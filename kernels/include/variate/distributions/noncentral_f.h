// Ratios of variances with a noncentral numerator.
#ifndef VARIATE_DISTRIBUTIONS_NONCENTRAL_F_H_
#define VARIATE_DISTRIBUTIONS_NONCENTRAL_F_H_

#include "variate/distributions/gamma.h"
#include "variate/distributions/gamma_ratio.h"
#include "variate/distributions/narrowed.h"
#include "variate/distributions/noncentral_chisquare.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"

namespace variate {

template <typename T>
struct NoncentralF {
  using Value = T;
  using Forms = samplers::NoncentralForms<T>;
  using Plain = samplers::GammaRatio<typename Forms::Plain>;
  using Tabled = samplers::GammaRatio<typename Forms::Tabled>;
  using Wide = samplers::ScaledGammaRatio<samplers::ScaledNoncentralChisquare>;
  using Samplers =
      samplers::List<Plain, samplers::InDoubles<T, Wide>, samplers::InDoubles<T, Tabled>>;
  static constexpr int kDrawWords = 4;

  double dfnum;
  double dfden;
  double nonc;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckShape("dfnum", dfnum)) return refusal;
    if (const Refusal refusal = CheckShape("dfden", dfden)) return refusal;
    if (!(nonc >= 0 && nonc <= 1e300 && nonc / dfnum <= Format<T>::kMax / 4))
      return {"nonc", "be between 0 and 1e300, and keep nonc / dfnum within the dtype's range"};
    return {};
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    const Forms forms = {dfnum, nonc, 1 / dfnum};
    const double shape = Mul(dfden, 0.5);
    if (!forms.TableServes() || shape < 1) return WithDirectSampler(use);
    return forms.WithTabled([&](const typename Forms::Tabled& numerator) {
      return use(samplers::InDoubles<T, Tabled>{
          Tabled{numerator, samplers::Gamma<double>::Of(shape, 1 / shape), 0}});
    });
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    const double shape = Mul(dfden, 0.5);
    if (const Forms forms = {dfnum, nonc, 1 / dfnum};
        forms.PlainServes() && !samplers::NeedsScaling<T>(shape)) {
      return use(Plain{forms.MakePlain(), samplers::Gamma<T>::Of(shape, 1 / shape), 0});
    }
    return use(samplers::InDoubles<T, Wide>{
        Wide{samplers::ScaledNoncentralChisquare::Of(dfnum, nonc, 1 / dfnum),
             samplers::ScaledGamma::Of(shape, 1 / shape), 0}});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_NONCENTRAL_F_H_
