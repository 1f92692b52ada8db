// Arrays on the server. They are scratch memory: a restart or a long idle time removes them.
#ifndef VARIATE_CLIENT_ARRAY_H_
#define VARIATE_CLIENT_ARRAY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "variate/client/field.h"
#include "variate/client/range.h"

namespace variate::client {

// Describes one version of an array.
struct Array {
  std::string name;
  Dtype dtype = Dtype::kFloat64;
  Shape shape;
  // Differs from that of every other write.
  uint64_t version = 0;

  friend bool operator==(const Array&, const Array&) = default;
};

struct ArrayList {
  // In the order of their names.
  std::vector<Array> arrays;
  // With the old versions that jobs still read, and unfinished writes.
  uint64_t used_bytes = 0;
};

// Where a range goes.
struct Fill {
  // Its product is the number of samples. An output that is an array adds its own sizes.
  Shape shape;
  // One array for each field of a sample. Default for a program: the names of its outputs.
  std::vector<std::string> names = {};
  // Default: the source's.
  std::optional<Dtype> dtype = {};
};

struct Filled {
  Range range;
  std::vector<Array> arrays;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_ARRAY_H_
