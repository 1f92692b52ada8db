#include "kernels/cuda/program/kernel_cache.h"

#include <algorithm>
#include <chrono>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/cuda/block_shape.h"
#include "kernels/cuda/program/emit.h"
#include "kernels/cuda/program/program_work.h"
#include "kernels/program/local_bytes.h"

namespace variate::cuda {
namespace {

// The driver sets a kernel's local memory aside for every thread that the device can hold, for
// good. So a kernel may take only this much beside its arrays. A large model gets half of those
// more.
constexpr size_t kMaxSpilledBytes = 2 * program::kMaxLocalBytes;

}  // namespace

absl::StatusOr<ProgramKernel> KernelCache::GetForProgram(
    const std::shared_ptr<const program::Program>& program, bool inverts, Effort effort) {
  const std::pair key(program.get(), inverts);
  std::unique_lock lock(mutex_);
  const auto found = sources_.find(key);
  std::shared_ptr<const std::string> source;
  if (found != sources_.end() && !found->second.program.expired()) source = found->second.source;
  lock.unlock();
  if (source == nullptr) {
    source = std::make_shared<const std::string>(Emit(*program, inverts));
    lock.lock();
    std::erase_if(sources_, [](const auto& each) { return each.second.program.expired(); });
    if (sources_.size() == kCapacity) sources_.clear();
    sources_[key] = {program, source};
    lock.unlock();
  }
  return GetWithArrays(*source, effort, LocalBytes(*program));
}

absl::StatusOr<ProgramKernel> KernelCache::GetWithArrays(const std::string& source, Effort effort,
                                                         size_t array_bytes) {
  decltype(entries_)::node_type
      evicted;  // Unloaded after the lock, since that waits for the device.
  std::unique_lock lock(mutex_);
  if (effort == Effort::kBrief) {
    const auto found = entries_.find(source);
    if (found == entries_.end() ||
        found->second.kernel.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
      return absl::DeadlineExceededError("the kernel is not compiled yet");
    }
  }
  const auto [entry, is_new] = entries_.try_emplace(source);
  if (is_new) {
    entry->second.kernel = std::async(
        std::launch::deferred, &KernelCache::Load, this, source,
        std::max(array_bytes, program::kMaxLocalBytes) +
            (array_bytes > program::kMaxLocalBytes ? array_bytes / 2 : 0) + kMaxSpilledBytes);
  }
  entry->second.last_use = ++uses_;
  const auto kernel = entry->second.kernel;
  if (entries_.size() > kCapacity) {
    evicted = entries_.extract(std::ranges::min_element(
        entries_, {}, [](const auto& each) { return each.second.last_use; }));
  }
  lock.unlock();
  if (!kernel.get().ok()) {
    // The next try may find the machine less busy.
    lock.lock();
    entries_.erase(source);
  }
  return kernel.get();
}

absl::StatusOr<ProgramKernel> KernelCache::Load(const std::string& source, size_t most_bytes) {
  ABSL_ASSIGN_OR_RETURN(const std::string code, CompileKernel(source, options_));
  ABSL_RETURN_IF_ERROR(device_.Enter());
  const auto check = [&](cudaError_t error) { return device_.Check(error, "load a program"); };
  cudaLibrary_t library = nullptr;
  ABSL_RETURN_IF_ERROR(
      check(cudaLibraryLoadData(&library, code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0)));
  ProgramKernel kernel = {.library = {library, cudaLibraryUnload}};
  cudaKernel_t function = nullptr;
  ABSL_RETURN_IF_ERROR(check(cudaLibraryGetKernel(&function, library, kProgramKernel)));
  kernel.function = function;
  // This also brings the code onto the device, which would otherwise hold up a launch thread.
  cudaFuncAttributes attributes;
  ABSL_RETURN_IF_ERROR(check(cudaFuncGetAttributes(&attributes, kernel.function)));
  if (attributes.localSizeBytes > most_bytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("the program is too complex: a run keeps ", attributes.localSizeBytes,
                     " bytes of arrays and variables at once, and the GPU allows ", most_bytes));
  }
  ABSL_RETURN_IF_ERROR(check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &kernel.resident_blocks, kernel.function, kBlockThreads, 0)));
  return kernel;
}

}  // namespace variate::cuda
