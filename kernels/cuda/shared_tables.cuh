// The samplers' tables in shared memory. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_SHARED_TABLES_CUH_
#define VARIATE_KERNELS_CUDA_SHARED_TABLES_CUH_

#include "kernels/cuda/warp.cuh"
#include "variate/distributions/sampler.h"

namespace variate::cuda {

// All threads of the block call `Load`, and meet at a barrier before they use the view it returns.
template <Table kTable>
struct SharedTables {
  struct View {};
  __device__ View Load(const auto&) { return {}; }
};

// The 16 lanes that load together read copies in different banks, so no lookup has a conflict.
template <>
struct SharedTables<Table::kNormalRows> {
  static constexpr int kCopies = 16;
  static constexpr int kPairs = kNormalTerms / 2;
  using Pairs = float2[kNormalRows][kCopies];

  // Turns a row's name into its distance in bytes from the first row, but for a constant.
  static constexpr int kShift = kNormalRowShift - 7;
  static_assert(sizeof(float2[kCopies]) == 1 << 7);

  struct View {
    __device__ __forceinline__ NormalRow<float> Row(uint32_t row_end) const {
      const auto* first =
          static_cast<const Pairs*>(__cvta_shared_to_generic((row_end >> kShift) + origin));
      NormalRow<float> row;
      VARIATE_UNROLL
      for (int i = 0; i < kPairs; ++i) {
        const float2 pair = first[i][0][0];
        row.term[2 * i] = pair.x;
        row.term[2 * i + 1] = pair.y;
      }
      return row;
    }

    uint32_t origin;
  };

  __device__ View Load(const auto&) {
    const uint32_t copy = threadIdx.x % kCopies;
    for (uint32_t row = threadIdx.x / kCopies; row < kNormalRows; row += kBlockThreads / kCopies) {
      const auto* terms = reinterpret_cast<const float2*>(NormalRows() + row * kNormalRowStride);
      for (int i = 0; i < kPairs; ++i) pairs[i][row][copy] = terms[i];
    }
    return {
        InRegister(__cvta_generic_to_shared(&pairs[0][0][copy]) - (kFirstNormalRowEnd >> kShift))};
  }

  Pairs pairs[kPairs];
};

template <>
struct SharedTables<Table::kZigguratEdges> {
  struct View {
    __device__ __forceinline__ double Edge(uint32_t index) const { return edges[index]; }

    const double* edges;
  };

  __device__ View Load(const auto&) {
    for (int i = threadIdx.x; i <= kZigguratLayers; i += kBlockThreads) {
      edges[i] = ZigguratEdges()[i];
    }
    return {edges};
  }

  double edges[kZigguratLayers + 1];
};

template <>
struct SharedTables<Table::kCells> {
  struct View {
    __device__ __forceinline__ uint32_t Cell(const uint32_t*, uint32_t index) const {
      return cells[index];
    }
    __device__ __forceinline__ CellPair<uint32_t> Pair(const uint32_t*, uint32_t index) const {
      const uint2 pair = reinterpret_cast<const uint2*>(cells)[index];
      return {pair.x, pair.y};
    }

    const uint32_t* cells;
  };

  __device__ View Load(const auto& sampler) {
    for (uint32_t i = threadIdx.x; i < sampler.cell_count(); i += kBlockThreads) {
      cells[i] = sampler.cells[i];
    }
    return {cells};
  }

  alignas(16) uint32_t cells[kMaxCells];
};

template <>
struct SharedTables<Table::kCellsAndEdges> {
  using Cells = SharedTables<Table::kCells>;
  using Edges = SharedTables<Table::kZigguratEdges>;

  struct View : Cells::View, Edges::View {};

  __device__ View Load(const auto& sampler) { return {cells.Load(sampler), edges.Load(sampler)}; }

  Cells cells;
  Edges edges;
};

// Eight lanes load together, and each two of them have a copy in banks of their own.
template <>
struct SharedTables<Table::kQuantileRows> {
  static constexpr int kCopies = 4;

  // Turns a row's name into its distance in bytes from the first row, but for a constant.
  static constexpr int kShift = kQuantileRowShift - 6;
  static_assert(sizeof(float4[kCopies]) == 1 << 6);

  struct View {
    __device__ __forceinline__ FourTerms<float> Cubic(const uint32_t*, uint32_t row_start) const {
      const float4 row =
          *static_cast<const float4*>(__cvta_shared_to_generic((row_start >> kShift) + origin));
      return {row.x, row.y, row.z, row.w};
    }

    uint32_t origin;
  };

  __device__ View Load(const auto& sampler) {
    const uint32_t copy = threadIdx.x % kCopies;
    for (uint32_t row = threadIdx.x / kCopies; row < kQuantileRows;
         row += kBlockThreads / kCopies) {
      const uint32_t* terms = sampler.cells + 4 * row;
      rows[row][copy] = {terms[0], terms[1], terms[2], terms[3]};
    }
    return {InRegister(__cvta_generic_to_shared(&rows[0][copy]) - (kFirstQuantileRow >> kShift))};
  }

  uint4 rows[kQuantileRows][kCopies];
};

template <>
struct SharedTables<Table::kLongCells> {
  struct View {
    __device__ __forceinline__ uint32_t Cell(const uint32_t* cells, uint32_t index) const {
      return __ldg(cells + index);
    }
  };

  __device__ View Load(const auto&) { return {}; }
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SHARED_TABLES_CUH_
