// Takes the work that depends only on a model's data out of its evaluations.
#ifndef VARIATE_KERNELS_PROGRAM_DATA_WORK_H_
#define VARIATE_KERNELS_PROGRAM_DATA_WORK_H_

#include <cstdint>
#include <optional>

#include "kernels/program/ir.h"

namespace variate::program {

// One of a model's programs, and perhaps a part that has been taken out of it.
struct Work {
  Program each;
  // It needs no point, makes the checks of the data, and has one array of doubles for its output.
  // The last input of `each` has that array for each `row`.
  std::optional<Program> once = {};
};

// Of a program that runs for so many rows. In both parts, much is not needed.
Work TakeDataWork(const Program& program, uint32_t rows);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_DATA_WORK_H_
