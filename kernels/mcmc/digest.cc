#include "kernels/mcmc/digest.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "kernels/job/field_name.h"
#include "kernels/mcmc/convergence.h"
#include "kernels/program/typed_tree.h"

namespace variate::mcmc {
namespace {

constexpr size_t kMaxBins = 1024;
constexpr uint64_t kPilotDraws = 4096;

constexpr std::string_view kDigesting = R"(
const int P = $0;
input real kept[][D];
input double frame[2][P];
output double values[P], framed[P];
real point[D];
for (int j = 0; j < D; ++j) point[j] = kept[row][j];
$1
model(point$2);
$3
for (int i = 0; i < P; ++i) framed[i] = (values[i] - frame[0][i]) * frame[1][i];
)";

// Half as far again as the values reach on each side, but heavy tails may not make the bins coarse.
std::pair<double, double> RangeFor(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return {-1, 1};
  std::ranges::sort(values);
  const double median = QuantileOf(values, 0.5);
  const double body = QuantileOf(values, 0.9) - QuantileOf(values, 0.1);
  const auto reach = [&](double to) { return body > 0 ? std::min(1.5 * to, 8 * body) : 1.5 * to; };
  const double low = median - reach(median - values.front());
  const double high = median + reach(values.back() - median);
  const double least = 1e-9 * std::abs(median) + 1e-300;
  return high - low > least ? std::pair(low, high)
                            : std::pair(low - 0.5 - least, high + 0.5 + least);
}

}  // namespace

std::vector<Field> FieldsOf(const program::Program& quantities) {
  std::vector<Field> fields;
  fields.reserve(quantities.outputs.size());
  for (const program::Output& output : quantities.outputs) {
    fields.push_back({output.name, DtypeOf(output.type), output.shape});
  }
  return fields;
}

absl::StatusOr<Digest> Digest::Create(Runner& runner, const BoundModel& model) {
  Digest digest(runner);
  const program::Program quantities = model.model().Quantities();
  digest.fields_ = FieldsOf(quantities);
  const double epsilon = model.dtype() == Dtype::kFloat32 ? FLT_EPSILON : DBL_EPSILON;
  std::string declarations;
  std::string arguments;
  std::string copies;
  for (size_t i = 0; i < digest.fields_.size(); ++i) {
    const Field& field = digest.fields_[i];
    const bool is_array = !field.shape.empty();
    absl::SubstituteAndAppend(&declarations, is_array ? "$0 q$1[$2];" : "$0 q$1;",
                              program::NameOf(quantities.outputs[i].type), i, field.numbers());
    absl::StrAppend(&arguments, ", q", i);
    absl::SubstituteAndAppend(
        &copies,
        is_array ? "for (int i = 0; i < $2; ++i) values[$0 + i] = q$1[i];" : "values[$0] = q$1;",
        digest.quantities(), i, field.numbers());
    for (size_t number = 0; number < field.numbers(); ++number) {
      digest.blank_.push_back({NameOfNumber(field, number), i < model.model().unknowns(), epsilon});
    }
  }
  if (digest.quantities() > kMaxQuantities) {
    return absl::InvalidArgumentError(absl::StrCat("the unknowns and outputs have ",
                                                   digest.quantities(),
                                                   " numbers, and the limit is ", kMaxQuantities));
  }
  ABSL_ASSIGN_OR_RETURN(
      digest.program_,
      model.Link(absl::Substitute(kDigesting, digest.quantities(), declarations, arguments, copies),
                 &quantities));
  ABSL_ASSIGN_OR_RETURN(digest.frame_array_,
                        runner.Allocate(Dtype::kFloat64, {2, digest.quantities()}));
  return digest;
}

absl::Status Digest::Prepare(const BoundModel& model, const Chains& chains) {
  const auto bins =
      static_cast<uint32_t>(std::min(kMaxBins, kMaxHistogramSlots / quantities() - 3));
  StatisticsSink sink;
  sink.statistics = {Statistic::kMean, Statistic::kVariance};
  sink.bins = EvenBins{bins, -1, 1};
  const Arrays inputs = {{"kept", chains.history()}, {"frame", frame_array_}};
  Backend& backend = runner_->backend();
  ABSL_ASSIGN_OR_RETURN(
      values_, backend.Prepare({model.SourceOf(program_, inputs, {"values"}), ValuesSink()}));
  ABSL_ASSIGN_OR_RETURN(statistics_,
                        backend.Prepare({model.SourceOf(program_, inputs, {"framed"}), sink}));
  for (Tally& tally : blank_) tally.histogram.counts.resize(bins);
  return absl::OkStatus();
}

absl::Status Digest::Begin(Chains& chains, uint32_t monitored_chains, uint32_t draws) {
  const uint64_t count =
      std::min(kPilotDraws, uint64_t{chains.shape().chains} * chains.shape().batch);
  ABSL_ASSIGN_OR_RETURN(const std::vector<double> pilot,
                        ReadNumbers(*runner_, {values_, chains.Take(count), count}));
  tallies_ = blank_;
  monitored_chains_ = monitored_chains;
  draws_ = draws;
  frame_.resize(2 * quantities());
  for (size_t j = 0; j < quantities(); ++j) {
    std::vector<double> values;
    for (size_t i = j; i < pilot.size(); i += quantities()) values.push_back(pilot[i]);
    const auto [low, high] = RangeFor(std::move(values));
    tallies_[j].histogram.low = low;
    tallies_[j].histogram.high = high;
    tallies_[j].monitored.resize(size_t{monitored_chains} * draws);
    frame_[j] = low / 2 + high / 2;
    frame_[quantities() + j] = 2 / (high - low);
  }
  return WriteNumbers(*runner_, frame_, frame_array_);
}

absl::Status Digest::Add(Chains& chains, uint32_t slots) {
  const uint64_t batch = chains.shape().batch;
  const uint64_t rows = chains.shape().chains * batch;
  const uint64_t count = rows * slots;
  const uint64_t earlier = tallies_[0].count / chains.shape().chains;
  // The reduction and the monitored chains see the same draws in a model's outputs.
  const Address address = chains.Take(count);
  for (uint64_t slot = 0; slot < slots; ++slot) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<double> values,
                          ReadNumbers(*runner_, {values_, Advance(address, slot * rows),
                                                 monitored_chains_ * batch, slot * rows}));
    auto value = values.begin();
    for (size_t chain = 0; chain < monitored_chains_; ++chain) {
      const size_t first = chain * draws_ + earlier + slot * batch;
      for (size_t draw = first; draw < first + batch; ++draw) {
        for (Tally& tally : tallies_) tally.monitored[draw] = *value++;
      }
    }
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<ReductionResult> results,
                        runner_->Reduce({statistics_, address, count}));
  for (size_t j = 0; j < quantities(); ++j) {
    Tally& tally = tallies_[j];
    const double share = static_cast<double>(count) / static_cast<double>(tally.count += count);
    const double shift = std::get<double>(results[j].statistics[0]) - tally.mean;
    tally.mean += share * shift;
    tally.variance = (1 - share) * (tally.variance + share * shift * shift) +
                     share * std::get<double>(results[j].statistics[1]);
    const HistogramResult& found = *results[j].histogram;
    std::vector<uint64_t>& counts = tally.histogram.counts;
    std::ranges::transform(counts, found.counts, counts.begin(), std::plus());
    tally.histogram.below += found.below;
    tally.histogram.above += found.above;
  }
  return absl::OkStatus();
}

std::vector<Tally> Digest::Finish() {
  for (size_t j = 0; j < quantities(); ++j) {
    const double reach = 1 / frame_[quantities() + j];
    tallies_[j].mean = frame_[j] + tallies_[j].mean * reach;
    tallies_[j].variance *= reach * reach;
  }
  return std::move(tallies_);
}

}  // namespace variate::mcmc
