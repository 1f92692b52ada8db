// Work whose results are arrays: those of segments, and a matrix product.
#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/job/histogram.h"
#include "kernels/reduce/matrix_product.h"
#include "kernels/reduce/segment_reduction.h"
#include "server/errors.h"
#include "server/rpc/reduce_work.h"

namespace variate::server {
namespace {

// A slice of a long segment takes a tile of each column.
constexpr size_t kMaxLongColumns = 1 << 14;

uint64_t ShareOf(uint64_t count, double share) {
  return std::min(count, static_cast<uint64_t>(share * static_cast<double>(count)));
}

// `arrays` lack only their names.
absl::StatusOr<std::shared_ptr<ArrayStore::Draft>> Begin(Check& check,
                                                         const v1::ReduceRequest& request,
                                                         std::vector<ArrayInfo> arrays) {
  if (request.into_size() != std::ssize(arrays)) {
    return NotAllowed("the number of names in into", absl::StrCat(request.into_size()),
                      absl::StrCat("be that of the series of results, ", arrays.size()));
  }
  for (int i = 0; i < request.into_size(); ++i) {
    const std::string& name = request.into(i);
    ABSL_RETURN_IF_ERROR(CheckName("into", name, check.runtime.limits));
    if (std::ranges::count(arrays, name, &ArrayInfo::name) > 0)
      return NotAllowed("into", Quoted(name), "not come twice");
    arrays[i].name = name;
  }
  return check.runtime.arrays.Begin(check.tenant, std::move(arrays));
}

class Segmented final : public ReduceWork {
 public:
  Segmented(Backend& backend, const JobSource& source)
      : plan_(std::static_pointer_cast<const SweepPlan>(source.plan)),
        count_(source.count),
        reduction_(backend, *plan_, SamplesIn(*plan_, kTurnTime)) {}

  const SegmentReduction& reduction() const { return reduction_; }

  Passes Run(RangeStart start) override {
    std::vector<uint64_t*> targets;
    for (size_t i = 0; draft && i < reduction_.series().size(); ++i) {
      targets.push_back(reinterpret_cast<uint64_t*>(draft->bytes(i).data()));
    }
    return reduction_.Run(start, std::move(targets));
  }

  uint64_t completed() const override {
    return ended_ ? count_ : ShareOf(count_, reduction_.progress());
  }

  bool WriteResults(v1::ReduceResponse& response, bool at_end) override {
    ended_ = at_end;
    // With no segments, the series are still described.
    const bool is_first = !std::exchange(described_, true);
    if (is_first) {
      const std::vector<double> edges = Edges(plan_->sink());
      response.mutable_edges()->Assign(edges.begin(), edges.end());
    }
    if (at_end) {
      response.mutable_covariance()->Assign(reduction_.covariance().begin(),
                                            reduction_.covariance().end());
      for (size_t i = 0; is_first && !draft && i < reduction_.series().size(); ++i)
        Describe(i, response);
      return true;
    }
    // The batch goes in order, series after series.
    uint64_t skip = sent_;
    uint64_t room = 2 * kReduceResponseBytes / sizeof(uint64_t);
    bool all = true;
    for (size_t i = 0; i < reduction_.series().size(); ++i) {
      std::span<const uint64_t> words = reduction_.batch()[i];
      const uint64_t skipped = std::min<uint64_t>(skip, words.size());
      const uint64_t taken = std::min(words.size() - skipped, room);
      Describe(i, response)
          .set_values(std::string_view(reinterpret_cast<const char*>(words.data() + skipped),
                                       taken * sizeof(uint64_t)));
      all &= skipped + taken == words.size();
      skip -= skipped;
      room -= taken;
      sent_ += taken;
    }
    if (all) sent_ = 0;
    return all;
  }

 private:
  v1::SegmentValues& Describe(size_t index, v1::ReduceResponse& response) const {
    const Series& series = reduction_.series()[index];
    v1::SegmentValues& out = *response.add_segments();
    if (series.measure) out.set_statistic(static_cast<v1::Statistic>(series.measure->statistic));
    if (series.measure && series.measure->probability)
      out.set_probability(*series.measure->probability);
    out.set_name(plan_->fields()[series.field].name);
    out.set_dtype(static_cast<v1::Dtype>(series.dtype));
    out.mutable_shape()->Assign(series.shape.begin(), series.shape.end());
    return out;
  }

  const std::shared_ptr<const SweepPlan> plan_;
  const uint64_t count_;
  SegmentReduction reduction_;
  bool described_ = false;
  bool ended_ = false;
  // Of the batch's words.
  uint64_t sent_ = 0;
};

class Product final : public ReduceWork {
 public:
  explicit Product(const JobSource& source)
      : plan_(std::static_pointer_cast<const ProductPlan>(source.plan)), count_(source.count) {}

  Passes Run(RangeStart /*start*/) override {
    return plan_->Run(draft->bytes(0).data(), progress_);
  }
  uint64_t completed() const override { return ShareOf(count_, progress_); }
  bool WriteResults(v1::ReduceResponse& /*response*/, bool /*at_end*/) override {
    progress_ = 1;
    return true;
  }

 private:
  const std::shared_ptr<const ProductPlan> plan_;
  const uint64_t count_;
  double progress_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ReduceWork>> SegmentWork(Check& check,
                                                        const v1::ReduceRequest& request,
                                                        const JobSource& source) {
  auto work = std::make_unique<Segmented>(check.runtime.backend, source);
  const SegmentReduction& reduction = work->reduction();
  // A slice transforms a whole tile of rows at once.
  const size_t most =
      request.has_transform() || request.has_times() ? kMaxLongColumns / 8 : kMaxLongColumns;
  if (reduction.has_long_ones() && source.plan->columns() > most) {
    return NotAllowed(
        "the number of columns", absl::StrCat(source.plan->columns()),
        absl::StrCat("be at most ", most, " where they are so long: reduce rows instead"));
  }
  work->held_bytes = reduction.has_long_ones() ? BytesOfRange(*source.plan) : 0;
  if (request.into().empty()) {
    // The batch, and what the running sweeps have found of it.
    work->held_bytes += 2 * reduction.MostBatchWords() * sizeof(uint64_t);
    return work;
  }
  std::vector<ArrayInfo> arrays;
  for (const Series& series : reduction.series())
    arrays.push_back({.name = "", .dtype = series.dtype, .shape = series.shape});
  ABSL_ASSIGN_OR_RETURN(work->draft, Begin(check, request, std::move(arrays)));
  return work;
}

absl::StatusOr<std::unique_ptr<ReduceWork>> ProductWork(Check& check,
                                                        const v1::ReduceRequest& request,
                                                        const JobSource& source) {
  auto work = std::make_unique<Product>(source);
  const auto& plan = static_cast<const ProductPlan&>(*source.plan);
  ABSL_ASSIGN_OR_RETURN(
      work->draft,
      Begin(check, request, {{.name = "", .dtype = plan.dtype(), .shape = plan.shape()}}));
  return work;
}

}  // namespace variate::server
