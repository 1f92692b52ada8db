// Reads an array's elements on the host.
#ifndef VARIATE_KERNELS_JOB_ARRAY_NUMBERS_H_
#define VARIATE_KERNELS_JOB_ARRAY_NUMBERS_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/status_macros.h"
#include "kernels/job/backend.h"

namespace variate {

inline uint64_t ElementsOf(const Array& array) {
  return std::reduce(array.shape.begin(), array.shape.end(), uint64_t{1}, std::multiplies());
}

// Converts the elements from `first` on, and starts again after the last.
template <typename To>
absl::Status ReadNumbers(Backend& backend, const Array& array, uint64_t first, std::span<To> to) {
  constexpr uint64_t kAtOnce = 1 << 20;
  const uint64_t size = ElementsOf(array);
  const uint64_t distinct = std::min<uint64_t>(size, to.size());
  return VisitDtype(array.dtype, [&]<typename T>(T) -> absl::Status {
    std::vector<T> copied;
    for (uint64_t done = 0; done < distinct; done += copied.size()) {
      const uint64_t index = (first + done) % size;
      copied.resize(std::min({distinct - done, size - index, kAtOnce}));
      ABSL_RETURN_IF_ERROR(
          backend.Write(array.buffer->bytes().subspan(index * sizeof(T), copied.size() * sizeof(T)),
                        reinterpret_cast<std::byte*>(copied.data())));
      std::ranges::transform(copied, &to[done], [](T number) { return static_cast<To>(number); });
    }
    for (size_t i = distinct; i < to.size(); ++i) to[i] = to[i - size];
    return absl::OkStatus();
  });
}

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_ARRAY_NUMBERS_H_
