// Merges the subtrees of a reduction as they arrive.
#ifndef VARIATE_KERNELS_JOB_SUMMARY_TREE_H_
#define VARIATE_KERNELS_JOB_SUMMARY_TREE_H_

#include <cstdint>
#include <map>
#include <vector>

#include "variate/reducers/summary.h"

namespace variate {

// The size of the largest subtree, or last part of one, that begins at sample `start` and holds at
// most `left` and at most `max_count` samples. `start` is at a tile's edge.
uint64_t SubtreeSize(uint64_t start, uint64_t left, uint64_t max_count);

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

std::vector<Summary> RootsOf(const std::vector<SummaryTree>& trees);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_SUMMARY_TREE_H_
