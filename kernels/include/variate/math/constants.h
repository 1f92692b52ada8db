// Constants in parts: each part is the nearest number to what the parts before it leave.
#ifndef VARIATE_MATH_CONSTANTS_H_
#define VARIATE_MATH_CONSTANTS_H_

#include "variate/math/lanes.h"

namespace variate {

// pi / 2.
template <typename T>
inline constexpr T kHalfPiHigh = sizeof(T) == 4 ? 0x1.921fb6p0 : 0x1.921fb54442d18p0;
template <typename T>
inline constexpr T kHalfPiLow = sizeof(T) == 4 ? -0x1.777a5cp-25 : 0x1.1a62633145c07p-54;
template <typename T>
inline constexpr T kHalfPiLowest = sizeof(T) == 4 ? -0x1.ee59dap-50 : -0x1.f1976b7ed8fbcp-110;

// 1 / pi.
template <typename T>
inline constexpr T kInversePi = sizeof(T) == 4 ? 0x1.45f306p-2 : 0x1.45f306dc9c883p-2;

// log2(e).
template <typename T>
inline constexpr T kLog2EHigh = sizeof(T) == 4 ? 0x1.715476p0 : 0x1.71547652b82fep0;
template <typename T>
inline constexpr T kLog2ELow = sizeof(T) == 4 ? 0x1.4ae0cp-26 : 0x1.777d0ffda0d24p-56;

// log10(e).
template <typename T>
inline constexpr T kLog10EHigh = sizeof(T) == 4 ? 0x1.bcb7b2p-2 : 0x1.bcb7b1526e50ep-2;
template <typename T>
inline constexpr T kLog10ELow = sizeof(T) == 4 ? -0x1.5b235ep-27 : 0x1.95355baaafad3p-57;

// log10(2).
template <typename T>
inline constexpr T kLog10TwoHigh = sizeof(T) == 4 ? 0x1.344136p-2 : 0x1.34413509f79ffp-2;
template <typename T>
inline constexpr T kLog10TwoLow = sizeof(T) == 4 ? -0x1.ec10cp-27 : -0x1.9dc1da994fd21p-59;

}  // namespace variate

#endif  // VARIATE_MATH_CONSTANTS_H_
