// The kernel of a distribution whose parameters differ from sample to sample. It gives the values
// of the program that makes that one draw. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_PER_SAMPLE_KERNEL_CUH_
#define VARIATE_KERNELS_CUDA_PER_SAMPLE_KERNEL_CUH_

#include "kernels/cuda/program/runtime.cuh"

namespace variate::cuda {

// The parameters of the runs from `run` on, in steps of `stride`, which `Next` returns in turn.
template <typename T, int kParameter>
struct SameForAll {
  __device__ SameForAll(const ProgramWork& work, uint32_t /*run*/, uint32_t /*stride*/)
      : value(FromBits<T>(work.bindings.parameters[kParameter])) {}

  __device__ double Next() const { return value; }

  const double value;
};

// Each element is loaded a step before it is needed.
template <typename T, int kInput>
class OneForEach {
 public:
  __device__ __forceinline__ OneForEach(const ProgramWork& work, uint32_t run, uint32_t stride)
      : input_(work.bindings.inputs[kInput]),
        index_(Wrapped(work.row + run)),
        stride_(Wrapped(stride)),
        next_(Load()) {}

  __device__ __forceinline__ double Next() {
    const T value = next_;
    index_ += stride_;
    if (index_ >= size()) index_ -= size();
    next_ = Load();
    return value;
  }

 private:
  __device__ uint64_t size() const { return input_.extents[0]; }
  __device__ uint64_t Wrapped(uint64_t row) const { return row < size() ? row : row % size(); }
  __device__ T Load() const { return __ldg(static_cast<const T*>(input_.values) + index_); }

  const BoundInput& input_;
  uint64_t index_;
  const uint64_t stride_;
  T next_;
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
    __shared__ uint32_t queues[kBlockWarps][2 * kWarpThreads];
    uint32_t* const queue = queues[threadIdx.x / kWarpThreads];
    uint32_t queued = 0;
    const Tables tables;
    for (; run - Lane() < work.count; run += stride) {
      const Attempt<T> attempt = WithDrawSampler(Distribution{parameters.Next()...},
                                                 Attempter{StartOf(work, run), tables});
      if (run < work.count) Output<T, 1>(work.bindings.outputs[0], run, &attempt.value);
      const uint32_t waiting = __ballot_sync(kWholeWarp, !attempt.accepted);
      if (waiting == 0) continue;
      if (!attempt.accepted) queue[queued + __popc(waiting & ((1u << Lane()) - 1))] = run;
      queued += __popc(waiting);
      __syncwarp();
      if (queued < kWarpThreads) continue;
      queued -= kWarpThreads;
      Finish(work, queue[queued + Lane()]);
      __syncwarp();
    }
    if (Lane() < queued) Finish(work, queue[Lane()]);
  }

  __device__ __forceinline__ static DrawStart<kWords> StartOf(const ProgramWork& work,
                                                              uint32_t run) {
    const Address& address = work.address;
    const Block block =
        Philox(Counter(address.offset + run, address.subsequence, Tag::kDraws), address.seed);
    DrawStart<kWords> start = {};
    memcpy(start.words, &block, sizeof(start.words));
    return start;
  }

  __device__ __noinline__ static void Finish(const ProgramWork& work, uint32_t run) {
    if (run >= work.count) return;
    const T value = MakeDraw(Distribution{Parameter(work, run, 0).Next()...},
                             Advance(work.address, run), StartOf(work, run), PlainTables());
    Output<T, 1>(work.bindings.outputs[0], run, &value);
  }
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PER_SAMPLE_KERNEL_CUH_
