// A distribution of single numbers whose parameters differ from sample to sample. It runs as a
// program that makes one draw.
#ifndef VARIATE_KERNELS_JOB_PER_SAMPLE_H_
#define VARIATE_KERNELS_JOB_PER_SAMPLE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/backend.h"

namespace variate {

namespace program {
struct DrawForm;
}

class PerSample {
 public:
  using Arrays = std::map<std::string, Array, std::less<>>;

  // Whether the distribution takes such parameters.
  static bool Serves(const std::string& distribution);

  // Each array takes the place of the argument of its name. Row `r` takes element `r` modulo its
  // size, and each size must divide the largest.
  static absl::StatusOr<PerSample> Make(const DistributionSource& source, const Arrays& arrays);

  // After this many, the rows repeat.
  uint64_t rows() const { return rows_; }

  // Refuses the first row that the distribution would. It takes nanoseconds for each.
  absl::Status CheckRows(Backend& backend) const;

  // Holds nothing that the user wrote.
  const std::string& text() const { return text_; }
  // `program` is the compiled text. The rows must have passed `CheckRows`.
  ProgramSource SourceFor(const program::Program& program) const;

 private:
  struct Parameter {
    std::string name;
    // Without a buffer for a scalar.
    Array array = {};
    Argument scalar = {};
  };

  PerSample() = default;

  bool DrawsIntegers() const;
  absl::Status Add(const std::string& name, const DistributionSource& source, const Arrays& arrays);
  void WriteText();
  template <typename T>
  absl::Status CheckRowsAs(Backend& backend, auto check) const;
  std::string Subject() const;

  const program::DrawForm* form_ = nullptr;
  Feed feed_;
  std::vector<Parameter> parameters_;
  bool endpoint_ = false;
  uint64_t rows_ = 1;
  std::string text_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_PER_SAMPLE_H_
