// How every row of the kernel benchmark is timed.
#ifndef VARIATE_TESTS_BENCHMARKS_KERNELS_TIMING_H_
#define VARIATE_TESTS_BENCHMARKS_KERNELS_TIMING_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "benchmark/benchmark.h"

namespace variate {

// Values a call. On the GPU they dwarf its cache and a launch; on the CPU they stay in cache.
inline constexpr uint64_t kGpuCount = uint64_t{1} << 30;
inline constexpr uint64_t kCpuCount = uint64_t{1} << 14;
// The branchy program runs this many times fewer.
inline constexpr uint64_t kBranchyShare = 4;
// Of the scrambled Sobol points.
inline constexpr uint32_t kPointDimensions = 64;
inline constexpr uint64_t kStreams = 1024;
inline constexpr uint64_t kStreamCount = 1024;

// A GPU that is kept at its power limit slows its clock, so without a rest each row would pay for
// the one before it. The peers in Python rest while they are set up.
inline constexpr std::chrono::milliseconds kGpuRest(10);

// Times `call`, which makes `count` values and waits for them, by the wall clock. It returns false
// on an error. The name is "device/work/maker".
inline auto* AddRow(const std::string& name, uint64_t count, const std::function<bool()>& call) {
  return benchmark::RegisterBenchmark(
             name,
             [=](benchmark::State& state) {
               if (name.starts_with("gpu/")) std::this_thread::sleep_for(kGpuRest);
               bool ok = call();
               for (auto _ : state) ok &= call();
               if (!ok) state.SkipWithError("a call failed");
               state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(count));
             })
      ->UseRealTime();
}

void AddCudaPeers();
void AddMklPeers();

}  // namespace variate

#endif  // VARIATE_TESTS_BENCHMARKS_KERNELS_TIMING_H_
