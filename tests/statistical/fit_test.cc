// Tests of fit on fixed seeds. With under 2000 of them, a change of values that is right has less
// than one chance in 100 of failing here. VARIATE_TEST_CASES=TEXT keeps the cases whose names have
// it.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <functional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/exact/chi_square.h"
#include "client/exact/partition.h"
#include "kernels/program/vocabulary.h"
#include "tests/kernels/running/programs.h"
#include "tests/statistical/fit_cases.h"
#include "variate/math/lanes.h"

namespace variate {
namespace {

constexpr uint64_t kCpuCount = 1 << 20;
// For wrong sources, and for programs.
constexpr uint64_t kFewerOnGpu = 1 << 28;

// A program that calls the source's distribution.
ProgramSource Calling(const DistributionSource& source, Dtype dtype) {
  const auto& forms = program::DrawForms();
  const auto first = std::ranges::find(forms, source.name, &program::DrawForm::name);
  const auto form = std::ranges::find(first, forms.end(), static_cast<program::Type>(dtype),
                                      &program::DrawForm::result);
  const auto spelt = [](program::Type type) {
    constexpr const char* kNames[] = {"bool", "float", "double", "int", "long", "uint", "ulong"};
    return kNames[static_cast<int>(type)];
  };
  std::string text;
  std::vector<std::string_view> names;
  for (const FamilyParameter& parameter : form->parameters) {
    absl::StrAppend(&text, "param ", spelt(form->parameter_type), " ", parameter.name, ";\n");
    names.push_back(parameter.name);
  }
  const bool plain = form == first || form->parameter_type != program::Type::kFloat64;
  absl::StrAppend(&text, "output ", spelt(form->result), " drawn = ", source.name,
                  plain           ? ""
                  : IsReal(dtype) ? "f"
                                  : "32",
                  "(", absl::StrJoin(names, ", "), ");");
  return Compiled(text, source.arguments);
}

class Fit {
 public:
  Fit(const FitCase& fit, Backend& backend)
      : case_(fit),
        backend_(backend),
        dtype_(MustPrepare(FastestCpu(), {fit.source, ValuesSink()})->dtype()),
        below_(exact::Rounded(fit.below, dtype_)) {}

  // Bins each value, and so resolves any distribution.
  void ByValues() const {
    const exact::Partition partition(below_, dtype_, 0.02, 1e-5);
    ASSERT_TRUE(partition.known());
    ExpectOnlyTheRightSourceFits([&](const AnySource& source, bool right) {
      const std::vector<std::byte> values = Column(source);
      std::vector<uint64_t> counts(partition.probabilities().size());
      for (const uint32_t bin : partition.BinsOf(values)) ++counts[bin];
      if (right) {
        const ArraySource array = {MakeArray(backend_, dtype_, {kCpuCount}, values)};
        const StatisticsSink sink = {{Statistic::kMin, Statistic::kMax}, {}};
        ExpectLikelyExtremes(RunJob(backend_, {array, sink}, {}, kCpuCount).results[0], kCpuCount);
      }
      return exact::TestCounts(counts, partition.probabilities()).tail;
    });
  }

  // Through a histogram that is fused with the source.
  void ByHistogram() const {
    const StatisticsSink sink = {{Statistic::kMin, Statistic::kMax}, ChooseBins()};
    ExpectOnlyTheRightSourceFits([&](const AnySource& source, bool right) {
      const bool in_full = right && std::holds_alternative<DistributionSource>(source);
      const uint64_t count = in_full ? case_.gpu_count : std::min(case_.gpu_count, kFewerOnGpu);
      const ReductionResult result =
          RunJob(backend_, {source, sink}, case_.address, count).results.at(case_.column);
      if (right) ExpectLikelyExtremes(result, count);
      HistogramResult histogram = result.histogram.value_or(HistogramResult());
      histogram.counts.insert(histogram.counts.begin(), histogram.below);
      histogram.counts.push_back(histogram.above);
      // The last bin holds its upper edge too.
      histogram.edges.back() = NextUp(histogram.edges.back());
      std::vector<long double> probabilities;
      long double before = 0;
      for (const double edge : histogram.edges) {
        const long double reached = below_(edge);
        probabilities.push_back(reached - std::exchange(before, reached));
      }
      probabilities.push_back(1 - before);
      return exact::TestCounts(histogram.counts, probabilities).tail;
    });
  }

 private:
  void ExpectOnlyTheRightSourceFits(
      const std::function<double(const AnySource&, bool right)>& tail) const {
    EXPECT_GT(tail(case_.source, true), kFalseAlarm);
    EXPECT_LT(tail(case_.slightly_wrong, false), kFalseAlarm) << "is the wrong source's";
    if (!case_.in_program) return;
    EXPECT_GT(tail(Calling(case_.source, dtype_), true), kFalseAlarm) << "is the program's";
  }

  std::vector<std::byte> Column(const AnySource& source) const {
    Outcome outcome = RunJob(backend_, {source, ValuesSink()}, case_.address, kCpuCount);
    if (!outcome.fault.ok()) throw std::runtime_error(outcome.fault.ToString());
    const size_t size = SizeOf(dtype_);
    const size_t stride = outcome.bytes.size() / kCpuCount;
    for (size_t i = 0; i < kCpuCount && stride > size; ++i) {
      std::memmove(&outcome.bytes[i * size], &outcome.bytes[i * stride + case_.column * size],
                   size);
    }
    outcome.bytes.resize(kCpuCount * size);
    return std::move(outcome.bytes);
  }

  // This finds the single NaN, or value beyond the support, that chi-square would overlook.
  void ExpectLikelyExtremes(const ReductionResult& result, uint64_t count) const {
    const auto number = [&](int i) {
      return std::visit([](auto x) { return static_cast<long double>(x); }, result.statistics[i]);
    };
    // The oracles are not sure of smaller probabilities.
    const long double least = count > kCpuCount ? 0 : kFalseAlarm / count;
    ASSERT_TRUE(std::isfinite(number(0)) && std::isfinite(number(1)));
    EXPECT_GT(exact::AtMost(below_, dtype_, number(0)), least)
        << "is for the lowest value, " << number(0);
    EXPECT_GT(1 - below_(number(1)), least) << "is for the highest value, " << number(1);
  }

  // As far into the tails as leaves a good many bins to the middle.
  EvenBins ChooseBins() const {
    constexpr uint32_t kBins = 1000;
    const exact::Partition partition(below_, dtype_, 0.02, 1e-10);
    const auto between = [&](long double tail) -> EvenBins {
      return {kBins, static_cast<double>(partition.Quantile(tail)),
              static_cast<double>(partition.Quantile(1 - tail))};
    };
    const auto width = [](const EvenBins& bins) { return bins.high / 2 - bins.low / 2; };
    const double widest = std::max(100 * width(between(0.2)), IsReal(dtype_) ? 0.0 : kBins / 2.0);
    long double tail = 1e-9;
    while (tail < 0.1 && width(between(tail)) > widest) tail *= 10;
    EvenBins bins = between(tail);
    const double narrowest = std::max({-bins.low, bins.high, 0x1p-960}) * 0x1p-48 * kBins;
    bins.high = std::max(bins.high + (IsReal(dtype_) ? 0 : 1), bins.low + narrowest);
    return bins;
  }

  const FitCase& case_;
  Backend& backend_;
  Dtype dtype_;
  exact::Below below_;
};

class FitTest : public BackendTest, public testing::WithParamInterface<std::string> {
 protected:
  // Kernels compile on first use, so a GPU needs several threads to keep it busy.
  void ForEachCase(Backend& on, void (Fit::*test)() const, unsigned threads) const {
    const std::vector<FitCase> cases = GetParam() == "continuous" ? ContinuousCases()
                                       : GetParam() == "discrete" ? DiscreteCases()
                                       : GetParam() == "vectors"  ? VectorCases()
                                                                  : EngineCases();
    const char* wanted = std::getenv("VARIATE_TEST_CASES");
    std::atomic<size_t> next = 0;
    std::vector<std::jthread> workers(threads);
    for (std::jthread& worker : workers) {
      worker = std::jthread([&] {
        for (size_t i = next++; i < cases.size(); i = next++) {
          if (wanted != nullptr && cases[i].name.find(wanted) == std::string::npos) continue;
          SCOPED_TRACE(cases[i].name);
          try {
            (Fit(cases[i], on).*test)();
          } catch (const std::exception& error) {
            ADD_FAILURE() << error.what();
          }
        }
      });
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, FitTest, testing::Values("continuous", "discrete", "vectors", "engines"),
                         [](const auto& info) { return info.param; });

TEST_P(FitTest, ValuesFitAndSlightlyWrongOnesDoNot) {
  ForEachCase(FastestCpu(), &Fit::ByValues, 1);
}

TEST_P(FitTest, BillionsOfValuesFitOnTheGpu) {
  Open("cuda");
  if (IsSkipped() || HasFailure()) return;
  ForEachCase(backend(), &Fit::ByHistogram, std::max(std::thread::hardware_concurrency(), 1u));
}

}  // namespace
}  // namespace variate
