// What is known of a model's reals before any point is given.
#ifndef VARIATE_KERNELS_PROGRAM_NATURE_H_
#define VARIATE_KERNELS_PROGRAM_NATURE_H_

#include <vector>

#include "kernels/program/algebra.h"

namespace variate::program {

// `algebra` must outlive this, and may go on making values.
class Nature {
 public:
  explicit Nature(const Algebra& algebra) : algebra_(algebra) {}

  // Whether the value may depend on the first input.
  bool IsActive(Register value) { return Of(value).is_active; }
  // Whether a zero in the data may make it so at every point, as a dose's logarithm.
  bool MayBeInfinite(Register value) { return Of(value).may_be_infinite; }

 private:
  struct Facts {
    bool is_active = false;
    // Whether the data may make it the same at every point. False for a constant.
    bool may_be_held = false;
    bool may_be_infinite = false;
  };

  Facts Of(Register value);
  Facts Derive(Register value) const;

  const Algebra& algebra_;
  std::vector<Facts> facts_;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_NATURE_H_
