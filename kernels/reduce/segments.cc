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
      survey->shortest = std::min(survey->shortest, some[i + 1] - some[i]);
      survey->longest = std::max(survey->longest, some[i + 1] - some[i]);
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

std::vector<Mark>::const_iterator Segments::MarkAt(uint64_t segment) const {
  return std::ranges::lower_bound(survey_->marks, segment, {}, &Mark::segment);
}

Region Segments::From(uint64_t first, uint64_t most_segments, uint64_t most_samples,
                      uint64_t longest) const {
  if (!survey_) {
    const uint64_t fitting = length_ > longest ? 1 : most_samples / std::max<uint64_t>(length_, 1);
    const uint64_t segments =
        std::clamp<uint64_t>(std::min(fitting, most_segments), 1, count_ - first);
    return {first, segments, first * length_, segments * length_};
  }
  const auto begin = MarkAt(first);
  auto end = begin + 1;
  const auto fits = [&](auto to) {
    return to->segment - first <= most_segments && to->sample - begin->sample <= most_samples &&
           to->sample - (to - 1)->sample <= longest;
  };
  if (fits(end)) {
    while (end + 1 != survey_->marks.end() && fits(end + 1)) ++end;
  }
  return {first, end->segment - first, begin->sample, end->sample - begin->sample};
}

std::span<const Mark> Segments::MarksOf(const Region& region) const {
  return {MarkAt(region.first_segment), MarkAt(region.first_segment + region.segments) + 1};
}

}  // namespace variate
