// The kernels of Dirichlet vectors.
#include "kernels/cuda/vectors/strips.cuh"

namespace variate::cuda {
namespace {

using vectors::Dirichlet;
using vectors::RunBlocks;

// A piece's rejected gamma numbers wait for its end, so that the lanes finish theirs together.
template <typename T>
struct DirichletMaker {
  using Value = T;
  static constexpr Table kTable = samplers::Gamma<T>::kTable;

  __device__ DirichletMaker(const Dirichlet<T>& sampler, const Strip& strip)
      : sampler(sampler), strip(strip) {}

  __device__ __forceinline__ void Fill(const auto& tables, uint32_t first, uint32_t count,
                                       T* piece) {
    uint32_t rejected = 0;
    for (uint32_t s = 0, at = 0; s < strip.samples; ++s) {
      RunBlocks blocks(Advance(strip.address, s));
#pragma unroll 2
      for (uint32_t i = first; i < first + count; ++i, ++at) {
        const Attempt<T> attempt = blocks.Try(sampler.table[i].gamma, i, tables);
        piece[at] = attempt.value;
        rejected |= attempt.accepted ? 0 : 1u << at;
      }
    }
    for (; rejected != 0; rejected &= rejected - 1) {
      const uint32_t at = __ffs(rejected) - 1;
      const uint32_t i = first + at % count;
      RunBlocks blocks(Advance(strip.address, at / count));
      piece[at] = FinishDraw(sampler.table[i].gamma, blocks.address(),
                             blocks.At<samplers::Gamma<T>::kWords>(i));
    }
    for (uint32_t s = 0; s < strip.samples; ++s, piece += count) {
      RunBlocks blocks(Advance(strip.address, s));
      if (first == 0) {
        shift = sampler.Shift(blocks);
        sum = 0;
      }
      sampler.Weigh(blocks, shift, first, count, piece, sum);
      if (count < sampler.size) continue;
      const double scale = Scale();
      for (uint32_t i = 0; i < count; ++i) piece[i] = sampler.Share(piece[i], scale);
    }
  }

  __device__ double Scale() const { return 1 / sum; }

  const Dirichlet<T>& sampler;
  const Strip strip;
  double shift = 0;
  double sum = 1;
};

}  // namespace

template <typename T>
void Enqueue(const Dirichlet<T>& sampler, const VectorPass& pass) {
  EnqueueStrips<DirichletMaker<T>>(sampler, pass);
}
template void Enqueue(const Dirichlet<float>&, const VectorPass&);
template void Enqueue(const Dirichlet<double>&, const VectorPass&);

}  // namespace variate::cuda
