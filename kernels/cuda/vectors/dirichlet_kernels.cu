// The kernels of Dirichlet vectors.
#include "kernels/cuda/shared_tables.cuh"
#include "kernels/cuda/vectors/vector_kernels.h"

namespace variate::cuda {
namespace {

using vectors::Dirichlet;
using vectors::RunBlocks;

// A lane's numbers wait for the rejected ones among this many, and this many fit shared memory.
constexpr uint32_t kPiece = Dirichlet<float>::kStrandParts;

// A sample's strands go to a team of neighbouring lanes. A lone lane makes several short samples.
VARIATE_INLINE uint32_t SamplesOfTeam(uint32_t size) { return size < kPiece ? kPiece / size : 1; }

// Shares out the set bits of all lanes' `flags`, and calls `use(lane, bit)` once for each.
__device__ __forceinline__ void ShareOut(uint32_t flags, auto use) {
  uint32_t through = __popc(flags);
  VARIATE_UNROLL
  for (uint32_t distance = 1; distance < kWarpThreads; distance *= 2) {
    const uint32_t before = __shfl_up_sync(kWholeWarp, through, distance);
    if (Lane() >= distance) through += before;
  }
  const uint32_t total = __shfl_sync(kWholeWarp, through, kWarpThreads - 1);
  for (uint32_t item = Lane(); item - Lane() < total; item += kWarpThreads) {
    uint32_t lane = 0;
    VARIATE_UNROLL
    for (uint32_t distance = kWarpThreads / 2; distance > 0; distance /= 2) {
      if (__shfl_sync(kWholeWarp, through, lane + distance - 1) <= item) lane += distance;
    }
    uint32_t bits = __shfl_sync(kWholeWarp, flags, lane);
    const uint32_t end = __shfl_sync(kWholeWarp, through, lane);
    if (item >= total) continue;
    for (uint32_t later = item + 1; later < end; ++later) bits &= bits - 1;
    use(lane, __ffs(bits) - 1);
  }
}

// The samples of one warp, a piece of each strand at a time. The whole warp calls each method.
template <typename T>
class WarpOfSamples {
  using Gamma = samplers::Gamma<T>;

 public:
  // Each team's numbers lie in order, and a bank further on for each lane before it.
  using Pieces = T[kWarpThreads * (kPiece + 1)];

  __device__ __forceinline__ WarpOfSamples(const Dirichlet<T>& sampler, const Address& address,
                                           const PhiloxKeys& keys, T* pieces)
      : sampler_(sampler),
        address_(address),
        keys_(keys),
        pieces_(pieces),
        samples_(SamplesOfTeam(sampler.size)),
        strand_(Lane() % sampler.strands()) {}

  // `values` has room for `count` samples.
  __device__ __forceinline__ void Write(const auto& tables, T* values, uint32_t count) const {
    const uint32_t size = sampler_.size;
    // Such a sample has the whole warp.
    const bool is_long = size > kWarpThreads * kPiece;
    double shift = 0;
    double sum = 0;
    for (uint32_t first = 0; first < size; first += kWarpThreads * kPiece) {
      const uint32_t end = min(first + kWarpThreads * kPiece, size);
      DrawGammas(tables, first, end);
      for (uint32_t s = 0; s < samples_; ++s) {
        if (first == 0) {
          shift = Shift(AddressOf(Lane(), s));
          sum = 0;
        }
        T* const piece = PieceOf(Lane(), s);
        sampler_.Weigh(AddressOf(Lane(), s), keys_, shift, strand_, first, end, piece, sum);
        if (!is_long) Normalise(piece, sum);
      }
      __syncwarp();
      const uint32_t own_samples = (kWarpThreads >> sampler_.strand_bits) * samples_;
      Copy(values + first, min(count, own_samples) * (end - first));
      __syncwarp();
    }
    if (is_long) Normalise(values, sum);
  }

 private:
  __device__ __forceinline__ Address AddressOf(uint32_t lane, uint32_t sample) const {
    return Advance(address_, (lane >> sampler_.strand_bits) * samples_ + sample);
  }

  __device__ __forceinline__ T* PieceOf(uint32_t lane, uint32_t sample) const {
    return pieces_ + (lane - lane % sampler_.strands()) * (kPiece + 1) + sample * sampler_.size;
  }

  // Of the parts from `first` to before `end`. The lanes finish the rejected ones together.
  __device__ __forceinline__ void DrawGammas(const auto& tables, uint32_t first,
                                             uint32_t end) const {
    const uint32_t first_step = first >> sampler_.strand_bits;
    const uint32_t steps = ((end - first - 1) >> sampler_.strand_bits) + 1;
    uint32_t rejected = 0;
    for (uint32_t s = 0; s < samples_; ++s) {
      T* const piece = PieceOf(Lane(), s);
      for (uint32_t step = 0; step < steps; step += 2) {
        const vectors::DrawGroup<Gamma, 2> pair(AddressOf(Lane(), s), keys_,
                                                sampler_.PairOf(strand_, first_step + step));
        VARIATE_UNROLL
        for (uint32_t i = 0; i < 2; ++i) {
          const uint32_t at = sampler_.PartOf(strand_, step + i);
          const auto attempt = pair.Try(sampler_.table[min(first + at, end - 1)].gamma, i, tables);
          // Past the last part lies a gap, or the start of the lane's next sample.
          piece[at] = attempt.value;
          rejected |= (first + at < end && !attempt.accepted ? 1u : 0)
                      << (s * steps + step + i) % 32;
        }
      }
    }
    __syncwarp();
    ShareOut(rejected, [&](uint32_t lane, uint32_t bit) {
      const uint32_t strand = lane % sampler_.strands();
      const uint32_t at = sampler_.PartOf(strand, bit % steps);
      RunBlocks blocks(AddressOf(lane, bit / steps));
      PieceOf(lane, bit / steps)[at] =
          FinishDraw(sampler_.table[first + at].gamma, blocks.address(),
                     blocks.At<Gamma::kWords>(sampler_.DrawOf(strand, first_step + bit % steps)));
    });
    __syncwarp();
  }

  __device__ __forceinline__ double OverTeam(double own, auto merge) const {
    for (uint32_t distance = sampler_.strands() / 2; distance > 0; distance /= 2) {
      own = merge(own, __shfl_xor_sync(kWholeWarp, own, distance));
    }
    return own;
  }

  __device__ __forceinline__ double Shift(const Address& address) const {
    if (!sampler_.shifts) return 0;
    return OverTeam(sampler_.LeastDecay(address, keys_, strand_),
                    [](double a, double b) { return Min(a, b); });
  }

  __device__ __forceinline__ void Normalise(T* __restrict__ weights, double own_sum) const {
    const double inverse = 1 / OverTeam(own_sum, [](double a, double b) { return a + b; });
    // Loading several first hides the memory's latency.
    constexpr uint32_t kAtOnce = 4;
    for (uint32_t step = 0; sampler_.PartOf(strand_, step) < sampler_.size; step += kAtOnce) {
      T loaded[kAtOnce];
      VARIATE_UNROLL
      for (uint32_t i = 0; i < kAtOnce; ++i) {
        const uint32_t part = sampler_.PartOf(strand_, step + i);
        loaded[i] = part < sampler_.size ? weights[part] : 0;
      }
      VARIATE_UNROLL
      for (uint32_t i = 0; i < kAtOnce; ++i) {
        const uint32_t part = sampler_.PartOf(strand_, step + i);
        if (part < sampler_.size) weights[part] = sampler_.Share(loaded[i], inverse);
      }
    }
  }

  // The first `count` numbers of the pieces, without the gaps between teams.
  __device__ __forceinline__ void Copy(T* to, uint32_t count) const {
    const uint32_t length = samples_ * sampler_.size;
    const uint32_t gap = sampler_.strands() * (kPiece + 1) - length;
    // Divides numbers below 2^16 by `length`.
    const uint32_t inverse = ~0u / length + 1;
#pragma unroll 4
    for (uint32_t i = Lane(); i < count; i += kWarpThreads) {
      to[i] = pieces_[i + __umulhi(i, inverse) * gap];
    }
  }

  const Dirichlet<T>& sampler_;
  const Address address_;
  const PhiloxKeys& keys_;
  T* const pieces_;
  // Of each team.
  const uint32_t samples_;
  const uint32_t strand_;
};

template <typename T>
__global__ __launch_bounds__(kBlockThreads, sizeof(T) == 4 ? 7 : 4) void WriteDirichlets(
    const Dirichlet<T> sampler, const VectorPass pass) {
  __shared__ SharedTables<samplers::Gamma<T>::kTable> shared_tables;
  __shared__ typename WarpOfSamples<T>::Pieces pieces[kBlockWarps];
  const auto tables = shared_tables.Load(0);
  __syncthreads();
  const uint32_t first_thread = blockIdx.x * kBlockThreads + threadIdx.x - Lane();
  const uint32_t first = (first_thread >> sampler.strand_bits) * SamplesOfTeam(sampler.size);
  if (first >= pass.count) return;
  const uint32_t own = InRegister(__cvta_generic_to_shared(pieces[threadIdx.x / kWarpThreads]));
  WarpOfSamples<T>(sampler, Advance(pass.address, first), pass.keys,
                   static_cast<T*>(__cvta_shared_to_generic(own)))
      .Write(tables, static_cast<T*>(pass.output.values) + first * sampler.size,
             pass.count - first);
}

}  // namespace

template <typename T>
void Enqueue(const Dirichlet<T>& sampler, const VectorPass& pass) {
  const uint32_t samples = kBlockThreads / sampler.strands() * SamplesOfTeam(sampler.size);
  WriteDirichlets<<<DivideUp(pass.count, samples), kBlockThreads, 0, pass.stream>>>(sampler, pass);
}
template void Enqueue(const Dirichlet<float>&, const VectorPass&);
template void Enqueue(const Dirichlet<double>&, const VectorPass&);

}  // namespace variate::cuda
