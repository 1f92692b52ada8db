// Reads a distribution's arguments by name, and words the errors.
#ifndef VARIATE_KERNELS_JOB_ARGUMENT_READER_H_
#define VARIATE_KERNELS_JOB_ARGUMENT_READER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kernels/job/job.h"
#include "variate/distributions/sampler.h"

namespace variate {

std::string TextOf(const Argument& argument);

// A failed read returns a harmless value and is reported by `Finish`, so that a distribution can be
// built in one expression. Names must outlive the reader.
class ArgumentReader {
 public:
  ArgumentReader(const DistributionSource& source, Dtype dtype, bool builds = true)
      : source_(source), dtype_(dtype), builds_(builds) {}

  const DistributionSource& source() const { return source_; }

  // Whether the sampler is wanted, and not just the refusal.
  bool builds() const { return builds_; }

  Dtype dtype() const { return dtype_; }
  // Null if there is none.
  const Array* population() const { return source_.population ? &*source_.population : nullptr; }

  bool Has(std::string_view name);

  // Required.
  double Real(std::string_view name);
  int64_t Whole(std::string_view name, int64_t least, int64_t most);
  // The size of the population, or else this parameter: from 1 to `most`.
  int64_t Items(std::string_view name, int64_t most);
  // From 1 to `most` numbers.
  std::span<const double> List(std::string_view name, size_t most);

  std::optional<absl::int128> Integer(std::string_view name);
  // False if absent.
  bool Flag(std::string_view name);

  // Only the first refusal is kept.
  void Refuse(const Refusal& refusal);
  void Refuse(std::string_view name, std::string_view requirement);
  void RefuseElement(std::string_view name, size_t index, std::string_view requirement);

  // Also refuses an argument that was never read.
  absl::Status Finish() const;

 private:
  template <typename T>
  std::optional<T> Read(std::string_view name, const char* requirement);
  void Fail(std::string_view name, std::string_view finding, std::string_view requirement);

  const DistributionSource& source_;
  Dtype dtype_;
  bool builds_;
  std::vector<std::string_view> names_;
  absl::Status status_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_ARGUMENT_READER_H_
