// What the distributions' tests calculate their expected values from.
#ifndef VARIATE_TESTS_KERNELS_DISTRIBUTIONS_REFERENCES_H_
#define VARIATE_TESTS_KERNELS_DISTRIBUTIONS_REFERENCES_H_

#include <cmath>
#include <cstdint>
#include <numbers>

namespace variate {

inline constexpr long double kPi = std::numbers::pi_v<long double>;
// The word in the middle of all words.
inline constexpr uint32_t kHalf = 0x80000000;

inline long double NormalTail(long double z) { return std::erfc(z / std::sqrt(2.0L)) / 2; }

}  // namespace variate

#endif  // VARIATE_TESTS_KERNELS_DISTRIBUTIONS_REFERENCES_H_
