// Where the states of a sweep go. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_STATES_CUH_
#define VARIATE_KERNELS_CUDA_SWEEP_STATES_CUH_

#include "kernels/cuda/sweep/grid_work.h"
#include "variate/reducers/evaluate.h"

namespace variate::cuda {

template <typename Form, uint32_t kNumber = 1>
__device__ __forceinline__ void WriteStatistics(const GridWork& work, uint32_t result,
                                                const State& state) {
  using Value = typename Form::Value;
  if constexpr (Form::kStatistics >> kNumber & 1) {
    constexpr auto kStatistic = static_cast<Statistic>(kNumber);
    work.sweep.statistics[kNumber][result] = Evaluate<Value>(kStatistic, state, work.sweep.ddof);
    if (kStatistic == Statistic::kSum && SumOverflows<Value>(state)) work.alarms->overflowed = 1;
  }
  if constexpr (kNumber + 1 < kStatisticsEnd)
    WriteStatistics<Form, kNumber + 1>(work, result, state);
}

// The state covers all that the region has of a segment.
template <typename Form>
__device__ __forceinline__ void Finish(const GridWork& work, uint32_t result, const State& state) {
  if (!Form::kShort && work.sweep.states != nullptr) {
    work.sweep.states[result] = state;
  } else {
    WriteStatistics<Form>(work, result, state);
  }
}

// Copies the parts of a state that the form needs, each number through `get`. A kernel that leaves
// the others alone is a tenth as long, and its start is most of a merge's time.
template <typename Form, typename Get>
__device__ __forceinline__ void CopyNeeded(const State& from, State& to, Get get) {
  const auto copy = [&](uint32_t need, auto... member) {
    if (Form::kNeeds & need) ((to.*member = get(from.*member)), ...);
  };
  const auto copy_both = [&](uint32_t need, auto member) {
    const auto& [from_first, from_second] = from.*member;
    if (Form::kNeeds & need) to.*member = {get(from_first), get(from_second)};
  };
  to.count = get(from.count);
  if constexpr (Real<typename Form::Value>) {
    copy(kNeedSum, &State::sum);
  } else {
    copy(kNeedSum, &State::integer_sum_low, &State::integer_sum_high);
  }
  copy(kNeedSquares, &State::pivot, &State::deviations, &State::squares);
  copy(kNeedExtremes, &State::min_key, &State::max_key);
  copy(kNeedPowers, &State::cubes, &State::fourths);
  copy_both(kNeedPlaces, &State::first_min);
  copy_both(kNeedPlaces, &State::first_max);
  copy_both(kNeedProduct, &State::product);
  copy_both(kNeedLogSum, &State::log_sum);
  copy(kNeedNonzero, &State::nonzero);
  copy(kNeedTail, &State::tail_sum, &State::tail_count);
  copy(kNeedCross, &State::other_pivot, &State::other_deviations, &State::cross);
}

template <typename Form>
__device__ __forceinline__ void CopyNeeded(const State& from, State& to) {
  CopyNeeded<Form>(from, to, [](auto number) { return number; });
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_STATES_CUH_
