#include "kernels/reduce/segments.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace variate {

absl::StatusOr<std::shared_ptr<const Survey>> Survey::Of(Backend& backend, const Buffer& offsets,
                                                         uint64_t segments, uint64_t stride) {
  const std::span all(reinterpret_cast<const uint64_t*>(offsets.bytes().data()), segments + 1);
  stride = std::bit_floor(stride);
  ABSL_ASSIGN_OR_RETURN(OffsetScan scan, backend.ScanOffsets(all, stride));
  // Those that fall, or else the last.
  int64_t shown[2] = {};
  const bool falls = scan.first_fall < segments;
  ABSL_RETURN_IF_ERROR(
      backend.Write(std::as_bytes(falls ? all.subspan(scan.first_fall, 2) : all.last(1)),
                    reinterpret_cast<std::byte*>(shown)));
  if (falls) {
    return absl::InvalidArgumentError(absl::StrCat(
        "offsets[", scan.first_fall, "] = ", shown[0], " and offsets[", scan.first_fall + 1,
        "] = ", shown[1], " are not allowed: offsets must never fall, or be negative"));
  }
  if (scan.marks > kMaxMarks) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the offsets are not allowed: they must make at most ", kMaxMarks, " groups, and make ",
        scan.marks, ". A group is a segment that reaches a multiple of ", kTileSize,
        " samples, or up to ", stride, " others in a row"));
  }
  auto survey = std::make_shared<Survey>(
      Survey{.marks = std::move(scan.found), .shortest = scan.shortest, .longest = scan.longest});
  std::vector<Mark>& marks = survey->marks;
  marks.push_back({segments, static_cast<uint64_t>(shown[0])});
  uint64_t tiles = 0;
  for (size_t i = 0; i + 1 < marks.size(); ++i) {
    const uint64_t samples = marks[i + 1].sample - marks[i].sample;
    if (samples <= kTileSize) continue;
    survey->stretches.push_back({marks[i].segment, samples, tiles});
    tiles += (samples - 1) / kTileSize + 1;
  }
  if (const auto bytes = std::as_bytes(std::span(survey->stretches)); !bytes.empty()) {
    ABSL_ASSIGN_OR_RETURN(survey->stored_stretches,
                          backend.Allocate(bytes.size(), Memory::kDevice));
    ABSL_RETURN_IF_ERROR(backend.Write(bytes, survey->stored_stretches->bytes().data()));
  }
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

const Stretch* Segments::OnDevice(const Stretch& stretch) const {
  return reinterpret_cast<const Stretch*>(survey_->stored_stretches->bytes().data()) +
         (&stretch - survey_->stretches.data());
}

}  // namespace variate
