// The kernels of vectors of counts.
#include "kernels/cuda/vectors/strips.cuh"

namespace variate::cuda {
namespace {

template <typename Sampler>
struct CountsMaker {
  using Value = int64_t;
  static constexpr int kResidentBlocks = 4;
  static constexpr Table kTable = Table::kNone;

  __device__ CountsMaker(const Sampler& sampler, const Strip& strip)
      : sampler(sampler), strip(strip), counts(sampler, strip.address) {}

  __device__ __forceinline__ void Fill(const auto&, uint32_t first, uint32_t count, Value* piece) {
    for (uint32_t s = 0; s < strip.samples; ++s) {
      if (first == 0) counts = {sampler, Advance(strip.address, s)};
#pragma unroll 1
      for (uint32_t i = first; i < first + count; ++i) *piece++ = counts.Next(sampler, i);
    }
  }

  const Sampler& sampler;
  const Strip strip;
  vectors::Counts<Sampler> counts;
};

}  // namespace

void Enqueue(const vectors::Multinomial& sampler, const VectorPass& pass) {
  EnqueueStrips<CountsMaker<vectors::Multinomial>>(sampler, pass);
}

void Enqueue(const vectors::MultivariateHypergeometric& sampler, const VectorPass& pass) {
  EnqueueStrips<CountsMaker<vectors::MultivariateHypergeometric>>(sampler, pass);
}

}  // namespace variate::cuda
