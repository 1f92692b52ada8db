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

// A node is a `Summary` or a `State`.
template <typename Node>
class Tree {
 public:
  // `summary` covers a whole subtree that begins at sample `start`. Any order will do.
  void Add(uint64_t start, Node summary);

  // It has the bits of the whole once the subtrees cover a range from 0.
  Node Root() const;

 private:
  // The subtrees whose siblings have not arrived, by their first sample.
  std::map<uint64_t, Node> subtrees_;
};

using SummaryTree = Tree<Summary>;

std::vector<Summary> RootsOf(const std::vector<SummaryTree>& trees);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_SUMMARY_TREE_H_
