// Bins that suit a distribution, whatever its scale, its tails and its atoms.
#ifndef VARIATE_CLIENT_EXACT_PARTITION_H_
#define VARIATE_CLIENT_EXACT_PARTITION_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "client/exact/probability.h"
#include "variate/dtype.h"

namespace variate::exact {

// Divides all the values of a dtype.
class Partition {
 public:
  // A bin's probability is near `widest`, or less toward the ends, down to near `narrowest`. A
  // value that is likelier than that has a bin of its own. `below` is `Rounded` to the dtype.
  // With `joins_ends`, the first and the last possible value do not: some generators keep a rounded
  // number inside the bounds, and some let it reach them.
  Partition(const Below& below, Dtype dtype, long double widest, long double narrowest,
            bool joins_ends = false);

  // False if the distribution function could not be computed, or is none.
  bool known() const { return known_; }
  // One for each bin.
  const std::vector<long double>& probabilities() const { return probabilities_; }
  // The lowest value of the bin in which the probabilities pass `level`.
  long double Quantile(long double level) const;

  // The bin of each value of the dtype. NaNs go to the ends.
  std::vector<uint32_t> BinsOf(std::span<const std::byte> values) const;

 private:
  Dtype dtype_;
  bool known_ = true;
  // The `OrderKey` of each bin's lowest value.
  std::vector<uint64_t> starts_;
  std::vector<long double> probabilities_;
};

}  // namespace variate::exact

#endif  // VARIATE_CLIENT_EXACT_PARTITION_H_
