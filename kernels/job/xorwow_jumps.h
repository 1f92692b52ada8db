// Skipping ahead in XORWOW: Haramoto and others, "Efficient jump ahead for F2-linear random number
// generators" (2008).
#ifndef VARIATE_KERNELS_JOB_XORWOW_JUMPS_H_
#define VARIATE_KERNELS_JOB_XORWOW_JUMPS_H_

#include <cstddef>
#include <vector>

#include "variate/address.h"
#include "variate/engines/xorwow.h"

namespace variate {

// The state of lane 0 before the row that the address lies in. Each subsequence has kXorwowLanes
// generators of its own.
XorwowState<uint32_t> FirstLaneState(const Address& address);

// The terms of the jump from lane 0 to each lane.
const XorwowRow& LaneJumps();

// Jump i is by i * 2^`level` steps.
std::vector<XorwowJump> JumpsInStepsOf(int level, size_t count);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_XORWOW_JUMPS_H_
