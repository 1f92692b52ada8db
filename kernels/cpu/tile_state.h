// Any state of one tile. Each set of kernels compiles its own copy.
#ifndef VARIATE_KERNELS_CPU_TILE_STATE_H_
#define VARIATE_KERNELS_CPU_TILE_STATE_H_

#include "variate/reducers/tally.h"

namespace variate::cpu {

template <typename T>
static __attribute__((flatten)) void TallyTile(const void* untyped, const double* others, int count,
                                               const TileFrame& frame, State& state) {
  // A short tile does not pay for the columns that it lacks.
  union Room {
    VARIATE_INLINE Room() {}
    Tally<T> tally;
  } columns[kTileColumns];
  const T* values = static_cast<const T*>(untyped);
  const int width = Min(count, kTileColumns);
  for (int column = 0; column < width; ++column) {
    Tally<T> tally;
    for (int i = column; i < count; i += kTileColumns) {
      tally.Add(frame, values[i], i, others ? others[i] : 0);
    }
    columns[column].tally = tally;
  }
  for (int distance = kTileColumns / 2; distance > 0; distance /= 2) {
    for (int i = 0; i < distance && i + distance < width; ++i) {
      columns[i].tally.Merge(frame.needs, columns[i + distance].tally);
    }
  }
  state = columns[0].tally.Summarise(frame, count);
}

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_TILE_STATE_H_
