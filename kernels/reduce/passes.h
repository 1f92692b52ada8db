// A job that runs in several passes, written as a coroutine that yields them.
#ifndef VARIATE_KERNELS_REDUCE_PASSES_H_
#define VARIATE_KERNELS_REDUCE_PASSES_H_

#include <coroutine>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "kernels/job/backend.h"

namespace variate {

// One slice of a pass. The offsets of a pass's slices rise.
struct Errand {
  Slice slice;
  // Takes in the results, once the slice has run. It owns what the slice points to.
  std::function<absl::Status()> finish;
  bool last = false;
};

// Slices that can all run at once, and finish in any order.
struct Pass {
  const Plan* plan = nullptr;
  // All the slices' counts together, roughly.
  uint64_t samples = 0;
  // The next slice, of about so many samples. Without it this is no work but a pause, in which the
  // job's owner takes the results so far.
  std::function<Errand(uint64_t samples)> next = nullptr;
  // An error ends the job.
  absl::Status status = {};
};

// The coroutine yields a `Pass`, or all the `Passes` of another. Not thread-safe.
class Passes {
 public:
  struct promise_type {
    Passes get_return_object() { return Passes(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(Pass yielded) {
      pass = std::move(yielded);
      return {};
    }
    std::suspend_always yield_value(Passes yielded) {
      inner = std::make_unique<Passes>(std::move(yielded));
      return {};
    }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }

    Pass pass;
    std::unique_ptr<Passes> inner;
  };

  static Passes None() { co_return; }

  Passes(Passes&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Passes& operator=(Passes&&) = delete;
  ~Passes() {
    if (handle_) handle_.destroy();
  }

  // Null at the end. All errands of the pass before must have finished.
  Pass* Next() {
    promise_type& promise = handle_.promise();
    while (!handle_.done()) {
      if (Pass* pass = promise.inner ? promise.inner->Next() : nullptr) return pass;
      promise.inner = nullptr;
      handle_.resume();
      if (!handle_.done() && !promise.inner) return &promise.pass;
    }
    return nullptr;
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Passes(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_PASSES_H_
