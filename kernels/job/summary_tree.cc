#include "kernels/job/summary_tree.h"

#include <bit>
#include <ranges>

namespace variate {

void SummaryTree::Add(uint64_t start, Summary summary) {
  // A subtree that is cut short is the last, and waits for `Root`.
  while (summary.count >= kTileSize && std::has_single_bit(summary.count)) {
    const auto sibling = subtrees_.find(start ^ summary.count);
    if (sibling == subtrees_.end() || sibling->second.count != summary.count) break;
    const bool follows = sibling->first < start;
    summary = follows ? Merge(sibling->second, summary) : Merge(summary, sibling->second);
    if (follows) start = sibling->first;
    subtrees_.erase(sibling);
  }
  subtrees_[start] = summary;
}

Summary SummaryTree::Root() const {
  Summary root;
  for (const auto& [start, summary] : subtrees_ | std::views::reverse) root = Merge(summary, root);
  return root;
}

}  // namespace variate
