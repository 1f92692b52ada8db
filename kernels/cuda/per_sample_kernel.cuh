// The kernel of a distribution whose parameters differ from sample to sample. It gives the values
// of the program that makes that one draw. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_PER_SAMPLE_KERNEL_CUH_
#define VARIATE_KERNELS_CUDA_PER_SAMPLE_KERNEL_CUH_

#include "kernels/cuda/program/runtime.cuh"

namespace variate::cuda {

// A thread loads the parameters of so many runs, a warp's width apart, and makes their words while
// those arrive.
inline constexpr int kRunsAtOnce = 4;

template <typename T>
struct OfRuns {
  T of[kRunsAtOnce];
};

// `Next` gives the parameters of the runs from `run`, and then of those `stride` further on.
template <typename T, int kParameter>
struct SameForAll {
  __device__ SameForAll(const ProgramWork& work, uint32_t /*run*/, uint32_t /*stride*/)
      : value(FromBits<T>(work.bindings.parameters[kParameter])) {}

  __device__ double First() const { return value; }
  __device__ OfRuns<double> Next() const {
    OfRuns<double> values;
    for (double& each : values.of) each = value;
    return values;
  }

  const double value;
};

template <typename T, int kInput>
class OneForEach {
 public:
  __device__ __forceinline__ OneForEach(const ProgramWork& work, uint32_t run, uint32_t stride)
      : input_(work.bindings.inputs[kInput]),
        index_(Wrapped(work.row + run)),
        step_(Wrapped(kWarpThreads)),
        stride_(Wrapped(stride)) {}

  __device__ __forceinline__ double First() const { return __ldg(At(index_)); }

  __device__ __forceinline__ OfRuns<T> Next() {
    OfRuns<T> values;
    if (index_ + (kRunsAtOnce - 1) * kWarpThreads < size()) {
      VARIATE_UNROLL
      for (int i = 0; i < kRunsAtOnce; ++i) values.of[i] = __ldg(At(index_) + i * kWarpThreads);
    } else {
      uint64_t index = index_;
      VARIATE_UNROLL
      for (T& each : values.of) {
        each = __ldg(At(index));
        index = After(index, step_);
      }
    }
    index_ = After(index_, stride_);
    return values;
  }

 private:
  __device__ uint64_t size() const { return input_.extents[0]; }
  __device__ uint64_t Wrapped(uint64_t row) const { return row < size() ? row : row % size(); }
  __device__ uint64_t After(uint64_t index, uint32_t step) const {
    return index + step - (index + step < size() ? 0 : size());
  }
  __device__ const T* At(uint64_t index) const {
    return static_cast<const T*>(input_.values) + index;
  }

  const BoundInput& input_;
  uint64_t index_;
  const uint32_t step_;
  const uint32_t stride_;
};

// The parameters have passed `Check`. Draws whose first attempt fails queue up, and the warp
// finishes them together.
template <typename Distribution, typename Tables, typename... Parameter>
class PerSampleWriter {
  using T = typename Distribution::Value;
  static constexpr int kWords = Distribution::kDrawWords;

 public:
  __device__ __forceinline__ static void Run(const ProgramWork& work) {
    const uint32_t run = (blockIdx.x * kBlockThreads + threadIdx.x - Lane()) * kRunsAtOnce + Lane();
    const uint32_t stride = gridDim.x * kBlockThreads * kRunsAtOnce;
    Run(work, run, stride, Parameter(work, run, stride)...);
  }

 private:
  // NVRTC would refuse this as a generic lambda.
  struct Attempter {
    __device__ __forceinline__ Attempt<T> Of(const Distribution& distribution) const {
      if constexpr (requires { distribution.UsualSampler(); }) {
        const Attempt<T> attempt = (*this)(distribution.UsualSampler());
        return {attempt.value, attempt.accepted && distribution.IsUsual()};
      } else {
        return WithDrawSampler(distribution, *this);
      }
    }

    template <typename Sampler>
    __device__ __forceinline__ Attempt<T> operator()(const Sampler& sampler) const {
      if constexpr (CanTry<Sampler, kWords>) {
        GivenWords words = {start.words};
        return sampler.Try(tables, words);
      } else {
        return {T{}, false};
      }
    }

    const DrawStart<kWords> start;
    const Tables& tables;
  };

  __device__ __forceinline__ static void Run(const ProgramWork& work, uint32_t run, uint32_t stride,
                                             Parameter... parameters) {
    __shared__ uint32_t queues[kBlockWarps][(1 + kRunsAtOnce) * kWarpThreads];
    uint32_t* const queue = queues[threadIdx.x / kWarpThreads];
    uint32_t queued = 0;
    const Tables tables;
    for (; run - Lane() < work.count; run += stride) {
      uint32_t rejected = Try(work, run, tables, parameters.Next()...);
      while (const uint32_t waiting = __ballot_sync(kWholeWarp, rejected != 0)) {
        if (rejected != 0) {
          queue[queued + __popc(waiting & ((1u << Lane()) - 1))] =
              run + (__ffs(rejected) - 1) * kWarpThreads;
        }
        rejected &= rejected - 1;
        queued += __popc(waiting);
      }
#pragma unroll 1
      while (queued >= kWarpThreads) {
        queued -= kWarpThreads;
        __syncwarp();
        Finish(work, queue[queued + Lane()]);
        __syncwarp();
      }
    }
    __syncwarp();
    if (Lane() < queued) Finish(work, queue[Lane()]);
  }

  // Writes the first attempts, and returns a bit for each that failed.
  template <typename... Stored>
  __device__ __forceinline__ static uint32_t Try(const ProgramWork& work, uint32_t run,
                                                 const Tables& tables,
                                                 const OfRuns<Stored>&... parameters) {
    DrawStart<kWords> starts[kRunsAtOnce];
    VARIATE_UNROLL
    for (int i = 0; i < kRunsAtOnce; ++i) {
      starts[i] = StartOf(work, run + i * kWarpThreads);
      // Or the compiler would make the words in each sampler's branch.
      VARIATE_UNROLL
      for (uint32_t& word : starts[i].words) asm volatile("" : "+r"(word));
    }
    T values[kRunsAtOnce];
    uint32_t rejected = 0;
    VARIATE_UNROLL
    for (int i = 0; i < kRunsAtOnce; ++i) {
      const Attempt<T> attempt =
          Attempter{starts[i], tables}.Of({static_cast<double>(parameters.of[i])...});
      values[i] = attempt.value;
      rejected |= (run + i * kWarpThreads < work.count && !attempt.accepted) << i;
    }
    VARIATE_UNROLL
    for (int i = 0; i < kRunsAtOnce; ++i, run += kWarpThreads) {
      if (run < work.count) Output<T, 1>(work.bindings.outputs[0], run, &values[i]);
    }
    return rejected;
  }

  __device__ __forceinline__ static DrawStart<kWords> StartOf(const ProgramWork& work,
                                                              uint32_t run) {
    const Address& address = work.address;
    const Block block =
        Philox(Counter(address.offset + run, address.subsequence, Tag::kDraws), work.keys);
    DrawStart<kWords> start = {};
    memcpy(start.words, &block, sizeof(start.words));
    return start;
  }

  __device__ __noinline__ static void Finish(const ProgramWork& work, uint32_t run) {
    const T value = MakeDraw(Distribution{Parameter(work, run, 0).First()...},
                             Advance(work.address, run), StartOf(work, run), PlainTables());
    Output<T, 1>(work.bindings.outputs[0], run, &value);
  }
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PER_SAMPLE_KERNEL_CUH_
