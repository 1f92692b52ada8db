// What describes an array, and what bounds a tenant's arrays.
#ifndef VARIATE_SERVER_ARRAYS_ARRAY_INFO_H_
#define VARIATE_SERVER_ARRAYS_ARRAY_INFO_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "variate/dtype.h"

namespace variate::server {

struct ArrayInfo {
  std::string name;
  Dtype dtype = Dtype::kFloat64;
  std::vector<uint64_t> shape;
  // The store chooses it.
  uint64_t version = 0;
};

struct ArrayPolicy {
  // Zero for a quarter of the device's memory.
  uint64_t bytes = 0;
  uint32_t arrays = 10'000;
  std::chrono::seconds idle_time = std::chrono::hours(1);
  std::function<std::chrono::steady_clock::time_point()> clock = std::chrono::steady_clock::now;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_ARRAYS_ARRAY_INFO_H_
