// NumPy's .npy files, as `numpy.lib.format` describes them.
#ifndef VARIATE_CLIENT_CLI_NPY_H_
#define VARIATE_CLIENT_CLI_NPY_H_

#include <cstdint>
#include <istream>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "variate/client/field.h"

namespace variate::cli {

// Everything before the values of `rows` rows, each made of `fields`. One field adds its own axes,
// several of one dtype add one axis for all of their numbers, and others make a structured dtype.
std::string NpyHeader(std::span<const client::Field> fields, uint64_t rows);

struct NpyArray {
  Dtype dtype;
  // A scalar has the shape (1).
  client::Shape shape;
  // Little-endian and in row-major order, however the file has them.
  std::string values;
};

// Reads a file that holds exactly one array of one of Variate's dtypes.
absl::StatusOr<NpyArray> ReadNpy(std::istream& file);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_NPY_H_
