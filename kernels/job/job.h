// What a request asks of a backend: a source and a sink. The range comes with each slice.
#ifndef VARIATE_KERNELS_JOB_JOB_H_
#define VARIATE_KERNELS_JOB_JOB_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/numeric/int128.h"
#include "kernels/job/buffer.h"
#include "kernels/program/bounds.h"
#include "variate/address.h"
#include "variate/dtype.h"
#include "variate/reducers/statistic.h"

namespace variate {

namespace program {
struct Program;
}

// An integer argument holds any int64 or uint64.
using Argument = std::variant<double, absl::int128, bool>;

// By NumPy's names. The caller fills in the defaults; an argument without one may be absent.
using Arguments = std::map<std::string, Argument, std::less<>>;

// Where a source's draws get their uniform numbers. A plan serves addresses of this engine only.
struct Feed {
  // Whether the draws invert their distribution functions.
  bool inverts() const { return inversion || engine != Engine::kPhilox; }

  Engine engine = Engine::kPhilox;
  bool inversion = false;
  // For a distribution on a Sobol engine: makes a sample a point.
  std::optional<uint32_t> dimensions = {};
};

// Values in row-major order, which nothing changes while a job holds them.
struct Array {
  // In `Memory::kDevice`, and at least as large as the shape needs.
  std::shared_ptr<const Buffer> buffer;
  Dtype dtype = Dtype::kFloat64;
  std::vector<uint64_t> shape;
};

// No distribution takes a longer list, and a longer one than the second is too much for `kBrief`.
inline constexpr size_t kMaxListNumbers = size_t{1} << 25;
inline constexpr size_t kBriefListNumbers = size_t{1} << 14;

struct DistributionSource {
  std::string name;
  Arguments arguments;
  // Absent for the distribution's default.
  std::optional<Dtype> dtype;
  Feed feed = {};
  // The parameters that are lists, such as `alpha`. A plan does not keep them.
  std::map<std::string, std::shared_ptr<const std::vector<double>>, std::less<>> lists = {};
  // The items of `choice` or `permutation`, in place of their number.
  std::optional<Array> population = {};
};

// The second factor of a matrix product.
struct RightFactor {
  Array right;
  bool transpose_left = false;
  bool transpose_right = false;
};

// A sample is one element, and an address's offset is its index. The range must lie in the array.
struct ArraySource {
  Array array;
  // Makes the source the product, whose slices are patches.
  std::optional<RightFactor> times = {};
};

// A sample is the outputs of one run.
struct ProgramSource {
  std::shared_ptr<const program::Program> program;
  Arguments arguments = {};
  std::map<std::string, Array, std::less<>> inputs = {};
  // The outputs that make up a sample, in order. Empty for all.
  std::vector<std::string> outputs = {};
  // From kLeastStepBudget to kMostStepBudget.
  uint32_t step_budget = program::kDefaultStepBudget;
  Feed feed = {};
  // Set if the program is one draw from this distribution, of Philox and not by inversion. Its
  // parameters are then `p0`, `p1` and so on, and have passed their check.
  std::string only_draw = {};
};

using AnySource = std::variant<DistributionSource, ProgramSource, ArraySource>;

// One part of a sample. A sample's fields lie one after another, without padding.
struct Field {
  size_t numbers() const {
    size_t count = 1;
    for (const uint32_t size : shape) count *= size;
    return count;
  }
  size_t bytes() const { return numbers() * SizeOf(dtype); }

  // Empty unless the source is a program.
  std::string name;
  Dtype dtype = Dtype::kFloat64;
  // Empty for one number.
  std::vector<uint32_t> shape = {};
};

// The values go to the memory that each slice names.
struct ValuesSink {};

inline constexpr uint32_t kMaxHistogramBins = 100'000;
// Over all columns, with three more for each.
inline constexpr uint32_t kMaxHistogramSlots = 1 << 19;

struct EvenBins {
  uint32_t count = 0;
  double low = 0;
  double high = 0;
};

struct SweepInput;

// Each number of a sample is a *column*, and is reduced apart from the others.
struct StatisticsSink {
  std::vector<Statistic> statistics;
  std::optional<EvenBins> bins;
  uint32_t ddof = 0;
  // In place of `bins`.
  std::optional<std::vector<double>> edges = {};
  std::vector<double> probabilities = {};
  bool covariance = false;
  // Without it the source's own kernel reduces, or else `Prepare` fails with UNIMPLEMENTED.
  std::shared_ptr<const SweepInput> sweeps = nullptr;
};

struct Job {
  AnySource source;
  std::variant<ValuesSink, StatisticsSink> sink;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_JOB_H_
