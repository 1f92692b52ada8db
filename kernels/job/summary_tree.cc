#include "kernels/job/summary_tree.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "variate/reducers/state.h"

namespace variate {

uint64_t SubtreeSize(uint64_t start, uint64_t left, uint64_t max_count) {
  // A subtree spans a power of two and starts at a multiple of it. The last may be cut short.
  const uint64_t size = left <= max_count ? left : std::bit_floor(max_count);
  return start == 0 ? size : std::min(size, uint64_t{1} << std::countr_zero(start));
}

template <typename Node>
void Tree<Node>::Add(uint64_t start, Node summary) {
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

template <typename Node>
Node Tree<Node>::Root() const {
  Node root;
  for (const auto& [start, summary] : subtrees_ | std::views::reverse) root = Merge(summary, root);
  return root;
}

template class Tree<Summary>;
template class Tree<State>;

std::vector<Summary> RootsOf(const std::vector<SummaryTree>& trees) {
  std::vector<Summary> roots(trees.size());
  std::ranges::transform(trees, roots.begin(), &SummaryTree::Root);
  return roots;
}

}  // namespace variate
