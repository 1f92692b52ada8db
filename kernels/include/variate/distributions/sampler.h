// What all distributions and samplers have in common.
//
// A *distribution*, such as `Normal<float>`, holds NumPy's parameters and offers:
//
//   Value                    The type of a sample.
//   Check()                  Whether the parameters are allowed for this value type.
//   WithSampler(use)         Calls `use` with the sampler that these parameters get.
//   WithDirectSampler(use)   The same for `Draws`, where parameters may change with every call.
//                            Only where `WithSampler` may build a table, and so needs the host.
//   WithInverseSampler(use)  The same for inversion, where there is a cheap inverse. The sampler's
//                            first attempt reads one word or `NextBits<double>`, and the value
//                            never falls as that number rises, but for rounding.
//   CheckInversion()         Only where inversion takes fewer parameters than `Check` allows.
//   kInvertsByTable          Only where the inverse needs a table, which `Draws` cannot build.
//   Samplers                 A list of all that `WithSampler` and `WithInverseSampler` pass.
//   kDrawWords               How far a call moves `Draws` on, whatever the parameters: 1 to 4.
//
// A *sampler* is plain data that can be copied to a GPU, with one algorithm:
//
//   Value           The type of a sample.
//   kWords          The words that `Try` reads, which fixes the counter layout.
//   kTable          The table that it looks up.
//   kCost           Its rough cost, in uniform floats.
//   Sample(tables, words)  Defines the value. It reads as many words as it needs.
//   Try(tables, words)     A shortcut without branches, for scalars or vectors. Where it accepts,
//                          its value is the one that `Sample` returns for the same words.
#ifndef VARIATE_DISTRIBUTIONS_SAMPLER_H_
#define VARIATE_DISTRIBUTIONS_SAMPLER_H_

#include "variate/address.h"
#include "variate/distributions/normal_rows.h"
#include "variate/distributions/ziggurat_edges.h"
#include "variate/engines/words.h"
#include "variate/math/lanes.h"

namespace variate {

// Why parameters are not allowed. The default means that they are.
struct Refusal {
  const char* parameter = nullptr;
  // Continues "it must ...".
  const char* requirement = nullptr;

  VARIATE_INLINE explicit operator bool() const { return parameter != nullptr; }
};

// A dtype is wide enough if it holds all but 10^-43 of a distribution. These are how far that
// reaches in a normal and in an exponential tail.
inline constexpr double kNormalReach = 14;
inline constexpr double kExponentialReach = 100;

template <typename T>
VARIATE_INLINE Refusal CheckLocation(const char* parameter, double location) {
  if (Abs(location) <= Format<T>::kMax) return {};
  return {parameter, "be a finite number within the dtype's range"};
}

// `farthest` is the largest magnitude that this scale leads to.
template <typename T>
VARIATE_INLINE Refusal CheckScale(const char* parameter, double scale, double farthest) {
  if (!(scale >= 0 && scale <= Format<double>::kMax)) {
    return {parameter, "be a finite number, at least 0"};
  }
  if (scale > 0 && scale < Format<T>::kMinNormal) {
    return {parameter, "be 0, or large enough that the values do not underflow the dtype"};
  }
  if (!(farthest <= Format<T>::kMax)) {
    return {parameter, "be small enough that the values do not overflow the dtype"};
  }
  return {};
}

// The outcome of `Try`.
template <typename V>
struct Attempt {
  V value;
  typename LaneTraits<V>::Flags accepted = LaneTraits<V>::kAllHold;
};

namespace samplers {
template <typename... Sampler>
struct List {};
}  // namespace samplers

// A sampler with cells has the members `const uint32_t* cells` and `cell_count()`, and reads them
// through `tables`. A GPU copies all but kLongCells to shared memory, and there are at most
// kMaxCells of them.
enum class Table {
  kNone,
  kNormalRows,
  kZigguratEdges,
  kCells,
  kCellsAndEdges,
  kQuantileRows,
  kLongCells
};

inline constexpr uint32_t kMaxCells = 4096;

template <typename Sampler>
concept HasCells = Sampler::kTable >= Table::kCells;

// A row of the normal quantile is named by the bits of the last float in its range. Those differ
// from the first row's in five places, which hold the row's number.
inline constexpr uint32_t kFirstNormalRowEnd = 0x403FFFFF;
inline constexpr int kNormalRowShift = 22;
inline constexpr uint32_t kNormalRowBits = (kNormalRows - 1) << kNormalRowShift;

template <typename W>
VARIATE_INLINE W NormalRowNumber(W row_end) {
  return (row_end >> kNormalRowShift) & uint32_t{kNormalRows - 1};
}

template <typename V>
struct NormalRow {
  V term[kNormalTerms];
};

// A row of a fitted quantile is named by the bits of the first float in its range, which lies
// between 2 and 2^33. There are 16 rows an octave.
inline constexpr uint32_t kQuantileRows = 512;
inline constexpr uint32_t kFirstQuantileRow = 0x40000000;
inline constexpr int kQuantileRowShift = 19;
inline constexpr uint32_t kQuantileRowBits = (kQuantileRows - 1) << kQuantileRowShift;

// Where that row's four cells start.
template <typename W>
VARIATE_INLINE W FirstCellOfRow(W row_start) {
  return (row_start & kQuantileRowBits) >> (kQuantileRowShift - 2);
}

template <typename V>
struct FourTerms {
  V c0, c1, c2, c3;
};

template <typename W>
struct CellPair {
  W first;
  W second;
};

// Reads the tables where they lie. A backend may pass its own faster copies instead.
struct PlainTables {
  VARIATE_INLINE NormalRow<float> Row(uint32_t row_end) const {
    const float* row = NormalRows() + NormalRowNumber(row_end) * kNormalRowStride;
    return {{row[0], row[1], row[2], row[3], row[4], row[5]}};
  }
  VARIATE_INLINE double Edge(uint32_t index) const { return ZigguratEdges()[index]; }
  VARIATE_INLINE uint32_t Cell(const uint32_t* cells, uint32_t index) const { return cells[index]; }
  // Cells 2 index and 2 index + 1.
  VARIATE_INLINE CellPair<uint32_t> Pair(const uint32_t* cells, uint32_t index) const {
    return {cells[2 * index], cells[2 * index + 1]};
  }
  VARIATE_INLINE FourTerms<float> Cubic(const uint32_t* cells, uint32_t row_start) const {
    const uint32_t* row = cells + FirstCellOfRow(row_start);
    return {BitCast<float>(row[0]), BitCast<float>(row[1]), BitCast<float>(row[2]),
            BitCast<float>(row[3])};
  }
};

// The sample at an address.
template <typename Sampler, typename Tables = PlainTables>
VARIATE_INLINE typename Sampler::Value SampleAt(const Sampler& sampler, const Address& address,
                                                const Tables& tables = {}) {
  SampleWords<Sampler::kWords> words(address);
  return sampler.Sample(tables, words);
}

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_SAMPLER_H_
