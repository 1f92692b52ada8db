// The kernel of a distribution whose parameters differ from sample to sample. It gives the values
// of the program that makes that one draw. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_PER_SAMPLE_KERNEL_CUH_
#define VARIATE_KERNELS_CUDA_PER_SAMPLE_KERNEL_CUH_

#include "kernels/cuda/program/runtime.cuh"

namespace variate::cuda {

// The parameters of the runs from `run` on, in steps of `stride`, which `Next` returns in turn.
template <typename T, int kParameter>
struct SameForAll {
  using Value = double;

  __device__ SameForAll(const ProgramWork& work, uint32_t /*run*/, uint32_t /*stride*/)
      : value(FromBits<T>(work.bindings.parameters[kParameter])) {}

  __device__ double Next() const { return value; }

  const double value;
};

template <typename T, int kInput>
class OneForEach {
 public:
  using Value = T;

  __device__ __forceinline__ OneForEach(const ProgramWork& work, uint32_t run, uint32_t stride)
      : input_(work.bindings.inputs[kInput]),
        index_(Wrapped(work.row + run)),
        stride_(Wrapped(stride)) {}

  __device__ __forceinline__ T Next() {
    const T value = __ldg(static_cast<const T*>(input_.values) + index_);
    index_ += stride_;
    if (index_ >= size()) index_ -= size();
    return value;
  }

 private:
  __device__ uint64_t size() const { return input_.extents[0]; }
  __device__ uint64_t Wrapped(uint64_t row) const { return row < size() ? row : row % size(); }

  const BoundInput& input_;
  uint64_t index_;
  const uint64_t stride_;
};

// A thread loads the parameters of so many runs, and makes their words while those arrive.
inline constexpr int kRunsAtOnce = 4;

template <typename Parameter>
struct Loaded {
  __device__ __forceinline__ explicit Loaded(Parameter& parameter) {
    VARIATE_UNROLL
    for (auto& each : of) each = parameter.Next();
  }

  typename Parameter::Value of[kRunsAtOnce];
};

// The parameters have passed `Check`. Draws whose first attempt fails queue up, and the warp
// finishes them together.
template <typename Distribution, typename Tables, typename... Parameter>
class PerSampleWriter {
  using T = typename Distribution::Value;
  static constexpr int kWords = Distribution::kDrawWords;

 public:
  __device__ __forceinline__ static void Run(const ProgramWork& work) {
    const uint32_t thread = blockIdx.x * kBlockThreads + threadIdx.x;
    const uint32_t threads = gridDim.x * kBlockThreads;
    Run(work, thread, threads, Parameter(work, thread, threads)...);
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
    for (; run - Lane() < work.count; run += kRunsAtOnce * stride) {
      uint32_t rejected = Try(work, run, stride, tables, Loaded(parameters)...);
      while (const uint32_t waiting = __ballot_sync(kWholeWarp, rejected != 0)) {
        if (rejected != 0) {
          queue[queued + __popc(waiting & ((1u << Lane()) - 1))] =
              run + (__ffs(rejected) - 1) * stride;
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
  __device__ __forceinline__ static uint32_t Try(const ProgramWork& work, uint32_t run,
                                                 uint32_t stride, const Tables& tables,
                                                 const Loaded<Parameter>&... parameters) {
    DrawStart<kWords> starts[kRunsAtOnce];
    VARIATE_UNROLL
    for (int i = 0; i < kRunsAtOnce; ++i) {
      starts[i] = StartOf(work, run + i * stride);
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
      rejected |= (run + i * stride < work.count && !attempt.accepted) << i;
    }
    VARIATE_UNROLL
    for (int i = 0; i < kRunsAtOnce; ++i, run += stride) {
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
    const T value = MakeDraw(Distribution{static_cast<double>(Parameter(work, run, 0).Next())...},
                             Advance(work.address, run), StartOf(work, run), PlainTables());
    Output<T, 1>(work.bindings.outputs[0], run, &value);
  }
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PER_SAMPLE_KERNEL_CUH_
