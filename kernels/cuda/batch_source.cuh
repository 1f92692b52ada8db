// Makes a slice's samples, a batch at a time.
#ifndef VARIATE_KERNELS_CUDA_BATCH_SOURCE_CUH_
#define VARIATE_KERNELS_CUDA_BATCH_SOURCE_CUH_

#include "kernels/cuda/batch.cuh"
#include "kernels/cuda/shared_tables.cuh"
#include "kernels/cuda/work.h"

namespace variate::cuda {

// Every lane makes its first attempts without a branch. The warp then shares out the rejected
// samples, so that the long path runs on many lanes at once.
template <typename Sampler>
class BatchSource {
  using T = typename Sampler::Value;
  using Layout = WordLayout<Sampler::kWords>;
  // A group is one 16-byte store, unless a Philox block holds more.
  static constexpr int kGroup = sizeof(T) == 8 && Layout::kSamples < 4 ? 2 : 4;
  // More samples a lane hide more latency and spread the long path's cost, but take registers.
  static constexpr int kShare = sizeof(T) == 4 || Layout::kSamples == 2 ? 16 : 8;
  // The cheapest samplers reject rarely, and cannot afford a flag for each sample.
  static constexpr int kSamplesPerFlag = Sampler::kCost <= 2 ? kGroup : 1;

 public:
  using Samples = Batch<T, kGroup, kShare / kGroup>;
  using Stage = typename Samples::Stage;
  using Tables = SharedTables<Sampler::kTable>;

  __device__ __forceinline__ BatchSource(const SliceRecord& slice, const PlanRecord& plan,
                                         typename Tables::View tables, Stage& stage)
      : sampler_(Unpack<Sampler>(plan.sampler, plan.cells)),
        origin_{Engine::kPhilox, slice.seed, slice.subsequence,
                slice.offset - slice.offset % kAlignedSamples},
        plan_(plan),
        tables_(tables),
        stage_(stage) {}

  __device__ __forceinline__ Stage& stage() const { return stage_; }

  // The whole warp calls it. `place` is a multiple of kAlignedSamples.
  __device__ __forceinline__ Samples Make(uint32_t place) const {
    const Address first = Advance(origin_, place);
    const Block counter = Counter(first.offset / Layout::kSamples, first.subsequence, Layout::kTag);
    // The attempts leave out the carry between the position's words.
    const bool carries = counter.word[0] > 0u - Samples::kSize / Layout::kSamples;
    uint32_t rejected = carries ? (1u << kShare) - 1 : 0;

    Samples samples;
    bool accepted = true;
    VARIATE_UNROLL
    for (int i = 0; i < kShare; i += Layout::kSamples) {
      uint32_t words[4 * Layout::kBlocks];
      MakeWords(counter, Samples::IndexOf(i) / Layout::kSamples, words);
      VARIATE_UNROLL
      for (int j = i; j < i + Layout::kSamples; ++j) {
        GivenWords given = {words + (j - i) * Sampler::kWords};
        const Attempt<T> attempt = sampler_.Try(tables_, given);
        samples[j] = attempt.value;
        accepted &= attempt.accepted;
        if ((j + 1) % kSamplesPerFlag == 0) {
          if (!accepted) rejected |= ((1u << kSamplesPerFlag) - 1) << (j + 1 - kSamplesPerFlag);
          accepted = true;
        }
      }
    }

    if (__any_sync(kWholeWarp, rejected != 0)) {
      samples.Put(stage_);
      Redo(rejected, first.seed, first.subsequence, first.offset, plan_, stage_);
      samples.Take(stage_);
    }
    return samples;
  }

 private:
  __device__ __forceinline__ void MakeWords(Block counter, uint32_t step, uint32_t* words) const {
    counter.word[0] += step;
    VARIATE_UNROLL
    for (int index = 0; index < Layout::kBlocks; ++index, ++counter.word[3]) {
      const Block block = Philox(counter, origin_.seed);
      memcpy(words + 4 * index, &block, sizeof(block));
    }
  }

  // Makes the flagged samples on the stage again, by their definition.
  __device__ __noinline__ static void Redo(uint32_t rejected, uint64_t seed, uint32_t subsequence,
                                           uint64_t offset, const PlanRecord& plan, Stage& stage) {
    __builtin_assume(__isShared(&stage));
    const auto sampler = Unpack<Sampler>(plan.sampler, plan.cells);
    uint32_t waiting = __ballot_sync(kWholeWarp, rejected != 0);
    while (waiting != 0) {
      uint32_t queued = 0;
      do {
        if (rejected != 0) {
          const uint32_t ahead = __popc(waiting & ((1u << Lane()) - 1));
          stage.queue[queued + ahead] = Samples::IndexOf(__ffs(rejected) - 1);
          rejected &= rejected - 1;
        }
        queued += __popc(waiting);
        waiting = __ballot_sync(kWholeWarp, rejected != 0);
      } while (waiting != 0 && queued + __popc(waiting) <= kWarpThreads);
      __syncwarp();
      if (Lane() < queued) {
        const uint32_t index = stage.queue[Lane()];
        stage[index] = SampleAt(sampler, {Engine::kPhilox, seed, subsequence, offset + index});
      }
      __syncwarp();
    }
  }

  Sampler sampler_;
  Address origin_;
  const PlanRecord& plan_;
  typename Tables::View tables_;
  Stage& stage_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_BATCH_SOURCE_CUH_
