// Tells a process that it is the child of a fork.
#ifndef VARIATE_CLIENT_CPP_FORKS_H_
#define VARIATE_CLIENT_CPP_FORKS_H_

#include <pthread.h>

#include <atomic>
#include <cstdint>

namespace variate::client {

// The number of forks between the process that first called this and the current one. Unlike
// `getpid`, it costs no system call.
inline uint64_t CountForks() {
  static std::atomic<uint64_t> forks = 0;
  [[maybe_unused]] static const int kRegistered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks.load(std::memory_order_relaxed);
}

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_FORKS_H_
