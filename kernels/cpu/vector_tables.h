// The samplers' tables, looked up for a vector of samples.
#ifndef VARIATE_KERNELS_CPU_VECTOR_TABLES_H_
#define VARIATE_KERNELS_CPU_VECTOR_TABLES_H_

#include <cstdint>

#include "kernels/cpu/lanes.h"
#include "variate/distributions/sampler.h"

namespace variate::cpu::HWY_NAMESPACE {

// Loads four words for each lane and transposes them, which is faster than four gathers.
class RowStarts {
 public:
  VARIATE_INLINE explicit RowStarts(Lanes<uint32_t> starts) {
    starts.Store(starts_);
    asm("" : "+m"(starts_));  // Loading the indices beats extracting them from the register.
  }

  template <typename Word>
  VARIATE_INLINE FourTerms<Lanes<float>> Load(const Word* table) const {
    const Full<float> narrow;
    const Full<double> wide;
    const auto quads = [&](int lane) __attribute__((always_inline)) {
      return hn::BitCast(narrow, Quads(Full<Word>(), table, starts_ + lane));
    };
    const auto a = quads(0), b = quads(1), c = quads(2), d = quads(3);
    const auto low_ab = hn::BitCast(wide, hn::InterleaveLower(narrow, a, b));
    const auto low_cd = hn::BitCast(wide, hn::InterleaveLower(narrow, c, d));
    const auto high_ab = hn::BitCast(wide, hn::InterleaveUpper(narrow, a, b));
    const auto high_cd = hn::BitCast(wide, hn::InterleaveUpper(narrow, c, d));
    FourTerms<Lanes<float>> terms;
    terms.c0.part[0] = hn::BitCast(narrow, hn::InterleaveLower(wide, low_ab, low_cd));
    terms.c1.part[0] = hn::BitCast(narrow, hn::InterleaveUpper(wide, low_ab, low_cd));
    terms.c2.part[0] = hn::BitCast(narrow, hn::InterleaveLower(wide, high_ab, high_cd));
    terms.c3.part[0] = hn::BitCast(narrow, hn::InterleaveUpper(wide, high_ab, high_cd));
    return terms;
  }

 private:
  // The words of the first lane, followed in a wider register by those of every fourth after it.
  template <typename D>
  VARIATE_INLINE static hn::Vec<D> Quads(D tag, const hn::TFromD<D>* table,
                                         const uint32_t* starts) {
    if constexpr (hn::MaxLanes(D()) == 4) {
      return hn::LoadU(tag, table + starts[0]);
    } else {
      const hn::Half<D> half;
      return hn::Combine(tag, Quads(half, table, starts + hn::MaxLanes(half)),
                         Quads(half, table, starts));
    }
  }

  uint32_t starts_[kLanes];
};

#if HWY_MAX_BYTES >= 64

// Each term's column fits two registers, so a lookup is one permutation.
class NormalRowLookup {
 public:
  VARIATE_INLINE NormalRow<Lanes<float>> Row(Lanes<uint32_t> row_end) const {
    const Full<float> narrow;
    const auto indices = hn::IndicesFromVec(narrow, NormalRowNumber(row_end).part[0]);
    NormalRow<Lanes<float>> row;
    VARIATE_UNROLL
    for (int term = 0; term < kNormalTerms; ++term) {
      const float* column = kColumns.term[term];
      row.term[term].part[0] = hn::TwoTablesLookupLanes(narrow, hn::Load(narrow, column),
                                                        hn::Load(narrow, column + kLanes), indices);
    }
    return row;
  }

 private:
  struct Columns {
    alignas(64) float term[kNormalTerms][kNormalRows];
  };

  static constexpr Columns kColumns = [] {
    Columns columns = {};
    for (int term = 0; term < kNormalTerms; ++term) {
      for (int row = 0; row < kNormalRows; ++row) {
        columns.term[term][row] = kNormalRowsOnHost[row * kNormalRowStride + term];
      }
    }
    return columns;
  }();
};

#else

class NormalRowLookup {
 public:
  VARIATE_INLINE NormalRow<Lanes<float>> Row(Lanes<uint32_t> row_end) const {
    const RowStarts starts(Mul(NormalRowNumber(row_end), Lanes<uint32_t>(kNormalRowStride)));
    const auto low = starts.Load(NormalRows()), high = starts.Load(NormalRows() + 4);
    return {{low.c0, low.c1, low.c2, low.c3, high.c0, high.c1}};
  }
};

#endif

struct VectorTables : NormalRowLookup {
  VARIATE_INLINE Lanes<double> Edge(Lanes<uint32_t> index) const {
    return Gather(ZigguratEdges(), index);
  }
  VARIATE_INLINE Lanes<uint32_t> Cell(const uint32_t* cells, Lanes<uint32_t> index) const {
    return Gather(cells, index);
  }
  VARIATE_INLINE CellPair<Lanes<uint32_t>> Pair(const uint32_t* cells,
                                                Lanes<uint32_t> index) const {
    const Lanes<uint64_t> pairs = Gather(reinterpret_cast<const uint64_t*>(cells), index);
    return {Convert<uint32_t>(pairs), Convert<uint32_t>(pairs >> 32)};
  }
  VARIATE_INLINE FourTerms<Lanes<float>> Cubic(const uint32_t* cells,
                                               Lanes<uint32_t> row_start) const {
    return RowStarts(FirstCellOfRow(row_start)).Load(cells);
  }
};

}  // namespace variate::cpu::HWY_NAMESPACE

#endif  // VARIATE_KERNELS_CPU_VECTOR_TABLES_H_
