// The names that users see for the numbers of a field.
#ifndef VARIATE_KERNELS_JOB_FIELD_NAME_H_
#define VARIATE_KERNELS_JOB_FIELD_NAME_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "kernels/job/job.h"

namespace variate {

// Such as "beta[3]". `number` counts in row-major order.
inline std::string NameOfNumber(const Field& field, size_t number) {
  std::string name = field.name;
  size_t stride = field.numbers();
  for (const uint32_t size : field.shape) {
    stride /= size;
    absl::StrAppend(&name, "[", number / stride % size, "]");
  }
  return name;
}

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_FIELD_NAME_H_
