// Makes a slice's samples, a batch at a time.
#ifndef VARIATE_KERNELS_CUDA_BATCH_SOURCE_CUH_
#define VARIATE_KERNELS_CUDA_BATCH_SOURCE_CUH_

#include "kernels/cuda/batch.cuh"
#include "kernels/cuda/shared_tables.cuh"
#include "kernels/cuda/work.h"

namespace variate::cuda {

// Floats from several words wait on their tables, and run faster in many warps with few samples.
template <typename Sampler>
inline constexpr bool kWantsManyWarps =
    sizeof(typename Sampler::Value) == 4 && Sampler::kWords >= 3 && Sampler::kCost < 12;

// Those that do little but look up a table of their own reject one sample in 100 to 4000. A fifth
// resident block covers for the warps that are finishing those.
template <typename Sampler>
inline constexpr bool kLooksUp =
    Real<typename Sampler::Value> && HasCells<Sampler> && Sampler::kCost <= 3;

// Every lane makes its first attempts without a branch. The rejected samples queue up, and the warp
// shares them out, so that the long path runs on many lanes at once. The whole warp calls each
// method.
template <typename Sampler>
class BatchSource {
  using T = typename Sampler::Value;
  using Layout = WordLayout<Sampler::kWords>;
  // A group is one 16-byte store, unless a Philox block holds more.
  static constexpr int kGroup = sizeof(T) == 8 && Layout::kSamples < 4 ? 2 : 4;
  // More samples a lane hide more latency, until the registers or the instruction cache run out.
  static constexpr int kShare = Sampler::kCost >= 12 || kWantsManyWarps<Sampler> ? 4
                                : sizeof(T) == 4 || Layout::kSamples == 2        ? 16
                                                                                 : 8;
  // The cheapest samplers reject rarely, and cannot afford a flag for each sample.
  static constexpr int kSamplesPerFlag = Sampler::kCost > 2  ? 1
                                         : kLooksUp<Sampler> ? kGroup
                                                             : kShare;

 public:
  using Samples = Batch<T, kGroup, kShare / kGroup>;
  using Stage = typename Samples::Stage;
  using Tables = SharedTables<Sampler::kTable>;

  // The batches that a rejected sample may wait before it is overwritten, or 0 for no bound. Once
  // its line has left the cache, the memory must read it back, which costs a sampler that is near
  // the write limit more than finishing a few samples at a time does.
  static constexpr int kPatience = Sampler::kCost == 1 ? (kLooksUp<Sampler> ? 4 : 1)
                                   : sizeof(T) == 8 && Sampler::kCost <= 4
                                       ? (1 << Sampler::kCost) / 4
                                       : 0;

  // For a span of the slice: `span` places from `first`, and a batch more.
  __device__ __forceinline__ BatchSource(const SliceRecord& slice, uint32_t first, uint32_t span,
                                         const PlanRecord& plan, typename Tables::View tables,
                                         Stage& stage)
      : sampler_(Unpack<Sampler>(plan.sampler, plan.cells)),
        origin_{Engine::kPhilox, slice.seed, slice.subsequence,
                slice.offset - slice.offset % kAlignedSamples},
        keys_(slice.seed),
        plan_(plan),
        tables_(tables),
        stage_(stage) {
    counter_ =
        Counter((origin_.offset + first) / Layout::kSamples, slice.subsequence, Layout::kTag);
    // The attempts leave out the carry between the position's words, so they count for nothing in
    // the rare span that has one.
    carries_ = InRegister(counter_.word[0] > 0u - (span + Samples::kSize) / Layout::kSamples);
    // The compiler would otherwise work the keys out again for each batch.
    if constexpr (Sampler::kCost <= 3) {
      VARIATE_UNROLL
      for (uint32_t& key : keys_.word) key = InRegister(key);
    }
    product_ =
        uint64_t{counter_.word[0] + Samples::IndexOf(0) / Layout::kSamples} * kPhiloxMultiplier0;
  }

  __device__ __forceinline__ Stage& stage() const { return stage_; }
  __device__ __forceinline__ uint32_t queued() const { return queued_; }

  // The span's next batch. `rejected` gets a flag for each run of kSamplesPerFlag samples in which
  // one may be wrong.
  __device__ __forceinline__ Samples Try(uint32_t& rejected) {
    rejected = 0;
    Samples samples;
    bool accepted = !carries_;
    VARIATE_UNROLL
    for (int i = 0; i < kShare; i += Layout::kSamples) {
      uint32_t words[4 * Layout::kBlocks];
      MakeWords(Samples::FromFirst(i) / Layout::kSamples, words);
      VARIATE_UNROLL
      for (int j = i; j < i + Layout::kSamples; ++j) {
        GivenWords given = {words + (j - i) * Sampler::kWords};
        const Attempt<T> attempt = sampler_.Try(tables_, given);
        samples[j] = attempt.value;
        accepted &= attempt.accepted;
        if ((j + 1) % kSamplesPerFlag == 0) {
          if (!accepted) rejected |= 1u << j / kSamplesPerFlag;
          accepted = !carries_;
        }
      }
    }
    product_ += uint64_t{Samples::kSize / Layout::kSamples} * kPhiloxMultiplier0;
    return samples;
  }

  // Queues a batch's rejected samples, and calls `Finish` whenever the queue is full.
  __device__ __forceinline__ void Queue(uint32_t place, uint32_t rejected, Places places,
                                        T* first) {
    while (const uint32_t waiting = __ballot_sync(kWholeWarp, rejected != 0)) {
      if (queued_ + __popc(waiting) > kWarpThreads) Finish(places, first);
      if (rejected != 0) {
        const uint32_t ahead = __popc(waiting & ((1u << Lane()) - 1));
        stage_.queue[queued_ + ahead] =
            place + Samples::IndexOf((__ffs(rejected) - 1) * kSamplesPerFlag);
        rejected &= rejected - 1;
      }
      queued_ += __popc(waiting);
    }
  }

  // Overwrites the queued samples that lie in `places`, the first of which is at `first`.
  __device__ __forceinline__ void Finish(Places places, T* first) {
    __syncwarp();
#pragma unroll 1
    for (uint32_t i = Lane(); i < queued_ * kSamplesPerFlag; i += kWarpThreads) {
      const uint32_t place =
          stage_.queue[i / kSamplesPerFlag] + Samples::FromFirst(i % kSamplesPerFlag);
      if (!places.Cover(place, 1)) continue;
      T& value = first[place - places.begin];
      if constexpr (kLooksUp<Sampler> && sizeof(T) == 8) {
        value = SampleAt(sampler_, Advance(origin_, place), tables_);
      } else {
        value = ByDefinition(plan_, origin_.seed, origin_.subsequence, origin_.offset + place);
      }
    }
    queued_ = 0;
    __syncwarp();
  }

  // The span's next batch, which starts at `place`, with its rejected samples put right.
  __device__ __forceinline__ Samples Make(uint32_t place) {
    uint32_t rejected;
    Samples samples = Try(rejected);
    if (__any_sync(kWholeWarp, rejected != 0)) {
      const Places places = {place, place + Samples::kSize};
      samples.Put(stage_);
      Queue(place, rejected, places, stage_.values);
      Finish(places, stage_.values);
      samples.Take(stage_);
    }
    return samples;
  }

 private:
  __device__ __forceinline__ void MakeWords(uint32_t step, uint32_t* words) const {
    Block counter = counter_;
    const uint64_t product = product_ + uint64_t{step} * kPhiloxMultiplier0;
    VARIATE_UNROLL
    for (int index = 0; index < Layout::kBlocks; ++index, ++counter.word[3]) {
      const Block block = Philox(
          counter, keys_, {static_cast<uint32_t>(product >> 32), static_cast<uint32_t>(product)});
      memcpy(words + 4 * index, &block, sizeof(block));
    }
  }

  __device__ __noinline__ static T ByDefinition(const PlanRecord& plan, uint64_t seed,
                                                uint32_t subsequence, uint64_t offset) {
    return SampleAt(Unpack<Sampler>(plan.sampler, plan.cells),
                    {Engine::kPhilox, seed, subsequence, offset});
  }

  Sampler sampler_;
  Address origin_;
  PhiloxKeys keys_;

  Block counter_;
  // Philox's first product for this lane's next sample.
  uint64_t product_;
  uint32_t carries_;
  const PlanRecord& plan_;
  typename Tables::View tables_;
  Stage& stage_;
  uint32_t queued_ = 0;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_BATCH_SOURCE_CUH_
