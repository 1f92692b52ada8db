// The kernel that makes a state of each tile. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_TILES_CUH_
#define VARIATE_KERNELS_CUDA_SWEEP_TILES_CUH_

#include "kernels/cuda/sweep/staged.cuh"
#include "kernels/cuda/sweep/states.cuh"
#include "kernels/cuda/sweep/tile_adder.cuh"

namespace variate::cuda {

// Adds up a team's kRounds short pieces from `first` on. In each of the first
// merges a lane gives half of its sums to its partner, so the later ones serve all pieces at once.
// That swaps the sides of a merge, which changes no bit of a cheap tally.
template <typename Form>
__device__ __forceinline__ void AddShortPieces(const GridWork& work, const Deal<Form>& deal,
                                               uint32_t first) {
  using Sums = Tally<typename Form::Value>;
  const auto piece_of = [&](uint32_t round) {
    return Piece<Form>(work, first + round * deal.across);
  };
  typename Form::Value values[Form::kRounds][Form::kSlots];
  bool read = true;
  VARIATE_UNROLL
  for (uint32_t i = 0; i < Form::kRounds; ++i) {
    read &= piece_of(i).template TryRead<TileAdder<Form>::kSureSlots>(deal.rank(), deal.lanes,
                                                                      values[i]);
  }
#pragma unroll 1
  for (uint32_t i = 0; !read && i < Form::kRounds; ++i) {
    typename Form::Value again[Form::kSlots];
    piece_of(i).template Read<0>(deal.rank(), deal.lanes, again);
  }
  Sums sums[Form::kRounds];
  VARIATE_UNROLL
  for (uint32_t i = 0; i < Form::kRounds; ++i) {
    sums[i] = TileAdder<Form>(work, piece_of(i), deal.lanes).OfLane(deal.rank(), values[i]);
  }
  constexpr uint32_t kKept = Form::kLanes < Form::kRounds ? Form::kRounds / Form::kLanes : 1;
  uint32_t first_kept = 0;
  uint32_t distance = kWarpThreads / 2;
  VARIATE_UNROLL
  for (uint32_t half = Form::kRounds / 2; half >= kKept; half /= 2, distance /= 2) {
    const bool upper = Lane() & distance;
    first_kept += upper ? half : 0;
    VARIATE_UNROLL
    for (uint32_t i = 0; i < half; ++i) {
      Sums sent = sums[half + i];
      if (upper) {
        sent = sums[i];
        sums[i] = sums[half + i];
      }
      MergeWithPartner<Form>(sums[i], sent, distance);
    }
  }
  const bool writes = (Lane() & (2 * distance - deal.across)) == 0;
  for (; distance >= deal.across; distance /= 2) MergeWithPartner<Form>(sums[0], sums[0], distance);
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kKept; ++i) {
    const Piece<Form> piece = piece_of(first_kept + i);
    if (!writes || !piece.wanted) continue;
    WriteStatistics<Form>(work, piece.result,
                          TileAdder<Form>(work, piece, deal.lanes).Summarise(sums[i]));
  }
}

template <typename Form>
__device__ __forceinline__ void AddPiece(const GridWork& work, const Deal<Form>& deal,
                                         uint32_t number) {
  const Piece<Form> piece(work, number);
  const State state = TileAdder<Form>(work, piece, deal.lanes).Add(deal);
  if (deal.rank() != 0 || !piece.wanted) return;
  if (!Form::kShort && work.tile_states != nullptr && !piece.is_extra) {
    CopyNeeded<Form>(state, work.tile_states[number]);
  } else {
    Finish<Form>(work, piece.result, state);
  }
}

template <typename Form>
__device__ __forceinline__ void AddTiles(const GridWork& work) {
  const uint32_t first = Deal<Form>::FirstPiece(work);
  if (first >= work.pieces) return;
  if constexpr (Form::kRagged && !Form::kWide && IsCheap(Form::kNeeds)) {
    uint32_t left = kWholeWarp >> (kWarpThreads - min(work.pieces_per_crew, work.pieces - first));
    if constexpr (Form::kLone) {
      if (work.sweep.offsets != nullptr && work.long_count == 0)
        left = AddStaged<Form>(work, first, left);
    }
#pragma unroll 1
    for (; left != 0; left &= left - 1) AddPiece(work, Deal<Form>(), first + __ffs(left) - 1);
  } else if constexpr (Form::kLone && Form::kRounds > 1) {
    const Deal<Form> deal(work, first);
    AddShortPieces(work, deal, first + deal.piece());
  } else {
    const Deal<Form> deal(work, first);
#pragma unroll 1
    for (uint32_t i = 0; i < work.pieces_per_crew; i += deal.across) {
      AddPiece(work, deal, first + i + deal.piece());
    }
  }
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_TILES_CUH_
