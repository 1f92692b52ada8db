// The memory that one run's arrays take.
#ifndef VARIATE_KERNELS_PROGRAM_LOCAL_BYTES_H_
#define VARIATE_KERNELS_PROGRAM_LOCAL_BYTES_H_

#include <cstddef>

#include "kernels/program/ir.h"

namespace variate::program {

inline size_t LocalBytes(const Program& program) {
  size_t bytes = 0;
  for (const auto& [type, size] : program.locals) bytes += size * SizeOf(DtypeOf(type));
  return bytes;
}

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_LOCAL_BYTES_H_
