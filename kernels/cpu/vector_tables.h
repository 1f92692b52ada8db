// The samplers' tables, looked up for a vector of samples.
#ifndef VARIATE_KERNELS_CPU_VECTOR_TABLES_H_
#define VARIATE_KERNELS_CPU_VECTOR_TABLES_H_

#include <cstdint>

#include "kernels/cpu/lanes.h"
#include "variate/distributions/sampler.h"

namespace variate::cpu::HWY_NAMESPACE {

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

// Loads each lane's row and transposes them, which is faster than six gathers.
class NormalRowLookup {
 public:
  VARIATE_INLINE NormalRow<Lanes<float>> Row(Lanes<uint32_t> row_end) const {
    uint32_t starts[kLanes];
    Mul(NormalRowNumber(row_end), Lanes<uint32_t>(kNormalRowStride)).Store(starts);
    asm("" : "+m"(starts));  // Loading the indices beats extracting them from the register.
    const Full<float> narrow;
    const Full<double> wide;
    Lanes<float> terms[kNormalRowStride];
    VARIATE_UNROLL
    for (int first = 0; first < kNormalRowStride; first += 4) {
      const auto a = Quads(starts, first), b = Quads(starts + 1, first);
      const auto c = Quads(starts + 2, first), d = Quads(starts + 3, first);
      const hn::Vec<Full<double>> pairs[2][2] = {
          {hn::BitCast(wide, hn::InterleaveLower(narrow, a, b)),
           hn::BitCast(wide, hn::InterleaveLower(narrow, c, d))},
          {hn::BitCast(wide, hn::InterleaveUpper(narrow, a, b)),
           hn::BitCast(wide, hn::InterleaveUpper(narrow, c, d))}};
      VARIATE_UNROLL
      for (int i = 0; i < 2; ++i) {
        Lanes<float>* two = terms + first + 2 * i;
        two[0].part[0] = hn::BitCast(narrow, hn::InterleaveLower(wide, pairs[i][0], pairs[i][1]));
        two[1].part[0] = hn::BitCast(narrow, hn::InterleaveUpper(wide, pairs[i][0], pairs[i][1]));
      }
    }
    return {{terms[0], terms[1], terms[2], terms[3], terms[4], terms[5]}};
  }

 private:
  // Four terms of lane 0's row, followed in a wider register by those of lane 4's.
  VARIATE_INLINE static hn::Vec<Full<float>> Quads(const uint32_t* starts, int first) {
    const hn::Full128<float> quad;
    const auto lower = hn::Load(quad, NormalRows() + starts[0] + first);
#if HWY_MAX_BYTES == 32
    return hn::Combine(Full<float>(), hn::Load(quad, NormalRows() + starts[4] + first), lower);
#else
    return lower;
#endif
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
};

}  // namespace variate::cpu::HWY_NAMESPACE

#endif  // VARIATE_KERNELS_CPU_VECTOR_TABLES_H_
