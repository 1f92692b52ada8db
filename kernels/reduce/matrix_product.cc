#include "kernels/reduce/matrix_product.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace variate {
namespace {

constexpr uint64_t kMultiplicationsPerSample = 1000;
// Longer than other slices: each pass waits for the one before, and a BLAS needs large calls.
constexpr double kPatchNanoseconds = 2e6;
// A BLAS may add up a call's products in one chain, whose error in float32 grows with its length.
constexpr uint64_t kCallDepth = 25088;
constexpr uint64_t kMostCalls = 16;
// Reading a number takes as long as so many multiplications.
constexpr uint64_t kReadCost = 32;

uint64_t PartsOf(uint64_t size, uint64_t part) { return (size + part - 1) / part; }

uint64_t CostPerDepth(uint64_t rows, uint64_t columns) {
  return std::max(rows * columns, kReadCost * (rows + columns));
}

std::string Describe(const Array& array, bool transposed) {
  return absl::StrCat(transposed ? "the transpose of " : "", NameOf(array.dtype), " (",
                      absl::StrJoin(array.shape, ", "), ")");
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> ProductPlan::Make(const Job& job, double rate,
                                                              int floats_per_double) {
  const Array& left = std::get<ArraySource>(job.source).array;
  const auto& [right, transpose_left, transpose_right] = *std::get<ArraySource>(job.source).times;
  const auto is_matrix = [](const Array& array) {
    return array.shape.size() == 2 &&
           std::ranges::max(array.shape) <= std::numeric_limits<int>::max();
  };
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(
        absl::StrCat("the product of ", Describe(left, transpose_left), " and ",
                     Describe(right, transpose_right), " is not allowed: ", why));
  };
  if (!is_matrix(left) || !is_matrix(right)) return refuse("each must have two axes, below 2^31");
  if (!IsReal(left.dtype) || right.dtype != left.dtype)
    return refuse("both must be float32, or both float64");
  if (left.shape[!transpose_left] != right.shape[transpose_right]) {
    return refuse("the first must have as many columns as the second has rows");
  }
  const double nanoseconds = (left.dtype == Dtype::kFloat64 ? 2.0 * floats_per_double : 2.0) / rate;
  auto plan = std::make_shared<ProductPlan>(
      Facts{.job = job,
            .fields = {{"", left.dtype}},
            .nanoseconds_per_sample = nanoseconds * kMultiplicationsPerSample});
  plan->rows_ = left.shape[transpose_left];
  plan->columns_ = right.shape[!transpose_right];
  plan->depth_ = left.shape[!transpose_left];
  const double budget = kPatchNanoseconds / nanoseconds;
  // A shallow product takes wider patches.
  const double depth =
      std::clamp<double>(static_cast<double>(plan->depth_), kReadCost, std::cbrt(budget));
  plan->side_ = std::bit_floor(static_cast<uint64_t>(std::sqrt(budget / depth)));
  const uint64_t cost =
      CostPerDepth(std::min(plan->rows_, plan->side_), std::min(plan->columns_, plan->side_));
  const uint64_t fitting = static_cast<uint64_t>(budget) / std::max<uint64_t>(cost, 1);
  const uint64_t passes =
      PartsOf(plan->depth_, std::clamp(fitting, kReadCost, kMostCalls * kCallDepth));
  plan->pass_depth_ =
      PartsOf(std::max<uint64_t>(plan->depth_, 1), std::max<uint64_t>(passes, 1) * kReadCost) *
      kReadCost;
  return plan;
}

Passes ProductPlan::Run(std::byte* result, double& progress) const {
  const uint64_t patches = PartsOf(rows_, side_) * PartsOf(columns_, side_);
  const double whole = static_cast<double>(rows_ * columns_) * static_cast<double>(depth_);
  // With no depth, one pass writes the zeros.
  for (uint64_t first = 0; patches > 0 && (first == 0 || first < depth_); first += pass_depth_) {
    uint64_t patch = 0;
    const Pass pass = {
        this, static_cast<uint64_t>(std::min(whole / kMultiplicationsPerSample, 1e18)),
        [&](uint64_t) {
          Errand errand =
              ErrandFor(patch, first, std::min(first + pass_depth_, depth_), result, progress);
          errand.last = ++patch == patches;
          return errand;
        }};
    co_yield pass;
  }
}

Errand ProductPlan::ErrandFor(uint64_t patch, uint64_t first, uint64_t end, std::byte* result,
                              double& progress) const {
  const Array& left = std::get<ArraySource>(job().source).array;
  const RightFactor& times = *std::get<ArraySource>(job().source).times;
  const uint64_t row = patch / PartsOf(columns_, side_) * side_;
  const uint64_t column = patch % PartsOf(columns_, side_) * side_;
  const uint64_t rows = std::min(side_, rows_ - row);
  const uint64_t columns = std::min(side_, columns_ - column);
  const auto at = [&](const Array& array, bool transposed, uint64_t i, uint64_t j) {
    if (transposed) std::swap(i, j);
    return array.buffer->bytes().data() + (i * array.shape[1] + j) * sample_bytes();
  };
  const auto stride = [](uint64_t size) { return static_cast<int>(std::max<uint64_t>(size, 1)); };
  const auto held = std::make_shared<Patch>();
  for (uint64_t k = first; k == first || k < end; k += kCallDepth) {
    held->calls.push_back({.dtype = dtype(),
                           .transpose_left = times.transpose_left,
                           .transpose_right = times.transpose_right,
                           .rows = static_cast<int>(rows),
                           .columns = static_cast<int>(columns),
                           .depth = static_cast<int>(std::min(kCallDepth, end - k)),
                           .left = at(left, times.transpose_left, row, k),
                           .left_stride = stride(left.shape[1]),
                           .right = at(times.right, times.transpose_right, k, column),
                           .right_stride = stride(times.right.shape[1]),
                           .accumulates = k > 0,
                           .result = result + (row * columns_ + column) * sample_bytes(),
                           .result_stride = stride(columns_)});
  }
  const double share = static_cast<double>(rows * columns) / static_cast<double>(rows_ * columns_) *
                       static_cast<double>(end - first) / static_cast<double>(stride(depth_));
  return {.slice = {.plan = this,
                    .address = {.offset = patch},
                    .count = CostPerDepth(rows, columns) * std::max(end - first, kReadCost) /
                                 kMultiplicationsPerSample +
                             1,
                    .patch = held.get()},
          .finish = [held, share, &progress] {
            progress += share;
            return absl::OkStatus();
          }};
}

}  // namespace variate
