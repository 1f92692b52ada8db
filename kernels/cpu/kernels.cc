// Compiled once for each instruction set, into the namespace VARIATE_CPU_SET. It calls no
// function of the standard library, whose shared copies must not use a wider set.
#include "kernels/cpu/kernels.h"

#include "kernels/cpu/lanes.h"
#include "kernels/cpu/tile_state.h"
#include "kernels/cpu/vector_tables.h"
#include "kernels/cpu/vector_words.h"

namespace variate::cpu {
namespace HWY_NAMESPACE {
namespace {

// Positions whose words are made at a time. They stay in the first-level cache.
constexpr int kChunkPositions = 512;

template <typename Sampler>
__attribute__((noinline)) auto Finish(const Sampler& sampler, const Address& address,
                                      const uint32_t* leading) {
  using Words = SampleWords<Sampler::kWords>;
  Words words = leading == nullptr ? Words(address) : Words(address, *leading);
  return sampler.Sample(PlainTables(), words);
}

// As `SampleWords` does.
template <int kStride>
__attribute__((noinline)) void Lead(const uint32_t* leading, int count, uint32_t* words) {
  if constexpr (kStride == 1) {
    __builtin_memcpy(words, leading, count * sizeof(uint32_t));
  } else {
    for (int i = 0; i < count; ++i) words[i * kStride + 1] = leading[i];
  }
}

// Writes `count` samples that lie within kChunkPositions positions, with no carry between them.
template <typename Sampler>
void FillChunk(const Sampler& shared_sampler, const Address& address, int count,
               const uint32_t* leading, typename Sampler::Value* values) {
  using Layout = WordLayout<Sampler::kWords>;
  constexpr int kStride = 4 / Layout::kSamples;
  constexpr int kBlockWords = 4 * (kChunkPositions + kLanes);
  const Sampler sampler = shared_sampler;  // A copy that the stores cannot alias.
  const int skipped = address.offset % Layout::kSamples;

  alignas(64) uint32_t words[Layout::kBlocks][kBlockWords];
  const int whole_vectors = (count + kLanes - 1) / kLanes * kLanes;
  if (leading != nullptr && Sampler::kWords == 1) {
    Lanes<uint32_t>(0).Store(words[0] + skipped + whole_vectors - kLanes);
  }
  for (int index = 0; index < Layout::kBlocks && (leading == nullptr || Sampler::kWords > 1);
       ++index) {
    MakeBlocks(Counter(address.offset / Layout::kSamples, address.subsequence, Layout::kTag, index),
               address.seed, (skipped + whole_vectors + Layout::kSamples - 1) / Layout::kSamples,
               words[index]);
  }

  if (leading != nullptr) Lead<kStride>(leading, count, words[0] + skipped * kStride);

  // The vectors with a rejection: the first sample above, and the rejected lanes below bit 16.
  uint32_t rejections[kChunkPositions * Layout::kSamples / kLanes + 1];
  int rejection_count = 0;
  const auto attempt = [&](int first, uint32_t lanes, auto* to) __attribute__((always_inline)) {
    VectorWords<kStride> source = {words[0] + (skipped + first) * kStride, kBlockWords};
    const auto [value, accepted] = sampler.Try(VectorTables(), source);
    value.Store(to);
    const uint32_t rejected = ~accepted.bits & lanes;
    rejections[rejection_count] = first << 16 | rejected;
    rejection_count += rejected != 0;
  };
  int first = 0;
  for (; first + kLanes <= count; first += kLanes) attempt(first, Flags::kAll, values + first);
  if (first < count) {
    typename Sampler::Value last[kLanes];
    attempt(first, (1u << (count - first)) - 1, last);
    for (int i = first; i < count; ++i) values[i] = last[i - first];
  }

  for (int i = 0; i < rejection_count; ++i) {
    for (uint32_t lanes = rejections[i] & 0xFFFF; lanes != 0; lanes &= lanes - 1) {
      const int sample = (rejections[i] >> 16) + __builtin_ctz(lanes);
      values[sample] = Finish(shared_sampler, Advance(address, sample),
                              leading == nullptr ? nullptr : leading + sample);
    }
  }
}

template <typename Sampler>
void Fill(const PackedSampler& packed, const uint32_t* cells, Address address, uint64_t count,
          const uint32_t* leading, void* values) {
  const auto sampler = Unpack<Sampler>(packed, cells);
  auto* next = static_cast<typename Sampler::Value*>(values);
  constexpr uint64_t kSamples = WordLayout<Sampler::kWords>::kSamples;
  constexpr uint64_t kCarryPeriod = kSamples << 32;
  // One vector short of a chunk leaves room for a start in the middle of a block.
  const uint64_t chunk = kChunkPositions * kSamples - (address.offset % kSamples == 0 ? 0 : kLanes);
  while (count > 0) {
    const uint64_t now = Min(Min(count, chunk), kCarryPeriod - address.offset % kCarryPeriod);
    FillChunk(sampler, address, static_cast<int>(now), leading, next);
    if (leading != nullptr) leading += now;
    address.offset += now;
    next += now;
    count -= now;
  }
}

template <typename T>
Column<T> AddColumns(const T* values, int count, double pivot) {
  Column<T> columns[kTileColumns];
  const int in_whole_rows = count / kTileColumns * kTileColumns;
  for (int first = 0; first < kTileColumns && in_whole_rows > 0; first += kLanes) {
    Column<T, Lanes<double>> group;
    for (int i = first; i < in_whole_rows; i += kTileColumns) {
      group.Add(Lanes<T>::Load(values + i), pivot);
    }
    double sums[4][kLanes];
    group.sum.Store(sums[0]);
    group.high_sum.Store(sums[1]);
    group.deviations.Store(sums[2]);
    group.squares.Store(sums[3]);
    for (int i = 0; i < kLanes; ++i) {
      columns[first + i] = {sums[0][i], sums[1][i], sums[2][i], sums[3][i]};
    }
  }
  for (int i = in_whole_rows; i < count; ++i) columns[i - in_whole_rows].Add(values[i], pivot);
  for (int distance = kTileColumns / 2; distance > 0; distance /= 2) {
    for (int i = 0; i < distance; ++i) columns[i].Merge(columns[i + distance]);
  }
  return columns[0];
}

template <typename T>
Extremes<UintOf<T>> FindExtremes(const T* values, int count) {
  Extremes<Lanes<UintOf<T>>> lanes;
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) lanes.Add(OrderKey(Lanes<T>::Load(values + i)));
  UintOf<T> keys[2][kLanes];
  lanes.min_key.Store(keys[0]);
  lanes.max_key.Store(keys[1]);
  Extremes<UintOf<T>> extremes;
  for (int lane = 0; lane < kLanes; ++lane) extremes.Merge({keys[0][lane], keys[1][lane]});
  for (; i < count; ++i) extremes.Add(OrderKey(values[i]));
  return extremes;
}

template <typename T>
Summary Summarise(const void* untyped, int count, Wanted wanted) {
  const T* values = static_cast<const T*>(untyped);
  const double pivot = PivotFor(values[0]);
  return SummariseTile(count, pivot, wanted.sums ? AddColumns(values, count, pivot) : Column<T>{},
                       wanted.extremes ? FindExtremes(values, count) : Extremes<UintOf<T>>{});
}

template <typename T>
void Count(const void* values, int count, Binning binning, const void* thresholds,
           uint64_t* counts) {
  for (int i = 0; i < count; ++i) {
    ++counts[binning.AnySlot(static_cast<const T*>(values)[i], static_cast<const T*>(thresholds))];
  }
}

template <typename... T, typename... Sampler>
constexpr Kernels MakeKernels(SamplerList<Sampler...>, const ComputeSteps* compute,
                              const DrawSteps* draws, const EngineKernels* engines) {
  return {HWY_TARGET,
          {Fill<Sampler>...},
          {Summarise<T>...},
          {Count<T>...},
          {TallyTile<T>...},
          compute,
          draws,
          engines};
}

}  // namespace
}  // namespace HWY_NAMESPACE

namespace VARIATE_CPU_SET {
extern const ComputeSteps kComputeSteps;
extern const DrawSteps kDrawSteps;
extern const EngineKernels kEngineKernels;
extern constinit const Kernels kKernels =
    HWY_NAMESPACE::MakeKernels<float, double, int32_t, int64_t, uint32_t, uint64_t>(
        samplers::All(), &kComputeSteps, &kDrawSteps, &kEngineKernels);
}  // namespace VARIATE_CPU_SET

}  // namespace variate::cpu
