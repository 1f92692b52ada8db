#include "kernels/reduce/segments.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace variate {
namespace {

constexpr size_t kMaxMarks = size_t{1} << 22;
constexpr uint64_t kOffsetsPerCopy = uint64_t{1} << 17;

}  // namespace

absl::StatusOr<std::shared_ptr<const Survey>> Survey::Of(Backend& backend, const Buffer& offsets,
                                                         uint64_t segments, uint64_t stride) {
  auto survey = std::make_shared<Survey>();
  std::vector<Mark>& marks = survey->marks;
  std::vector<uint64_t> some(std::min(segments, kOffsetsPerCopy) + 1);
  uint64_t first = 0;
  do {
    const uint64_t count = std::min(segments - first, kOffsetsPerCopy);
    ABSL_RETURN_IF_ERROR(backend.Write(
        offsets.bytes().subspan(first * sizeof(uint64_t), (count + 1) * sizeof(uint64_t)),
        reinterpret_cast<std::byte*>(some.data())));
    if (marks.empty()) marks.push_back({0, some[0]});
    for (uint64_t i = 0; i < count; ++i) {
      if (some[i + 1] < some[i]) {
        return absl::InvalidArgumentError(
            absl::StrCat("offsets[", first + i, "] = ", static_cast<int64_t>(some[i]),
                         " and offsets[", first + i + 1, "] = ", static_cast<int64_t>(some[i + 1]),
                         " are not allowed: offsets must never fall, or be negative"));
      }
      const uint64_t length = some[i + 1] - some[i];
      survey->shortest = std::min(survey->shortest, length);
      survey->longest = std::max(survey->longest, length);
      if (length > kTileSize) survey->stretches.push_back({first + i, length});
      const uint64_t since = first + i - marks.back().segment;
      if (since >= stride || (since > 0 && some[i + 1] - marks.back().sample > kTileSize)) {
        marks.push_back({first + i, some[i]});
      }
    }
    if (marks.size() > kMaxMarks) {
      return absl::InvalidArgumentError(
          absl::StrCat("the offsets are not allowed: they must make at most ", kMaxMarks,
                       " groups, each one segment or up to ", stride, " segments of ", kTileSize,
                       " samples in all"));
    }
    first += count;
    if (first == segments && segments > 0) marks.push_back({segments, some[count]});
  } while (first < segments);
  return survey;
}

Segments::Segments(std::shared_ptr<const Buffer> offsets, std::shared_ptr<const Survey> survey)
    : count_(survey->marks.back().segment),
      offsets_(std::move(offsets)),
      survey_(std::move(survey)) {}

const uint64_t* Segments::offsets() const {
  return offsets_ ? reinterpret_cast<const uint64_t*>(offsets_->bytes().data()) : nullptr;
}

Region Segments::From(uint64_t first, uint64_t most_segments, uint64_t most_samples,
                      uint64_t longest) const {
  if (!survey_) {
    const uint64_t fitting = length_ > longest ? 1 : most_samples / std::max<uint64_t>(length_, 1);
    const uint64_t segments =
        std::clamp<uint64_t>(std::min(fitting, most_segments), 1, count_ - first);
    return {first, segments, first * length_, segments * length_};
  }
  const auto begin = std::ranges::lower_bound(survey_->marks, first, {}, &Mark::segment);
  auto end = std::partition_point(begin + 2, survey_->marks.end(),
                                  [&](const Mark& mark) {
                                    return mark.segment - first <= most_segments &&
                                           mark.sample - begin->sample <= most_samples;
                                  }) -
             1;
  if (longest < survey_->longest) {
    const std::span<const Stretch> stretches = Stretches(first, end->segment);
    const auto stop = std::ranges::find_if(
        stretches, [&](const Stretch& each) { return each.samples > longest; });
    if (stop != stretches.end())
      end = std::ranges::lower_bound(begin + 1, end, stop->segment, {}, &Mark::segment);
  }
  return {first, end->segment - first, begin->sample, end->sample - begin->sample};
}

std::span<const Stretch> Segments::Stretches(uint64_t first, uint64_t end) const {
  return {std::ranges::lower_bound(survey_->stretches, first, {}, &Stretch::segment),
          std::ranges::lower_bound(survey_->stretches, end, {}, &Stretch::segment)};
}

}  // namespace variate
