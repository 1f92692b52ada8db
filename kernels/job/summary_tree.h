// Merges the subtrees of a reduction as they arrive.
#ifndef VARIATE_KERNELS_JOB_SUMMARY_TREE_H_
#define VARIATE_KERNELS_JOB_SUMMARY_TREE_H_

#include <cstdint>
#include <map>

#include "variate/reducers/summary.h"

namespace variate {

class SummaryTree {
 public:
  // `summary` covers a whole subtree that begins at sample `start`. Any order will do.
  void Add(uint64_t start, Summary summary);

  // Requires that the subtrees cover a range from 0.
  Summary Root() const;

 private:
  // The subtrees whose siblings have not arrived, by their first sample.
  std::map<uint64_t, Summary> subtrees_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_SUMMARY_TREE_H_
