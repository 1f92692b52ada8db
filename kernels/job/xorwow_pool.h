// XORWOW's generator states, kept in the device's memory from one draw to the next.
#ifndef VARIATE_KERNELS_JOB_XORWOW_POOL_H_
#define VARIATE_KERNELS_JOB_XORWOW_POOL_H_

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>

#include "kernels/job/buffer.h"
#include "variate/address.h"

namespace variate {

// Each buffer holds an `XorwowRow`. No value depends on what is kept. Thread-safe.
class XorwowPool {
 public:
  // 20 MiB.
  static constexpr size_t kCapacity = 256;

  struct Taken {
    // Null if the caller has to allocate one.
    std::unique_ptr<Buffer> buffer;
    // Whether it holds the states before the address's row. If not, they have to be rebuilt.
    bool continues = false;
  };

  Taken Take(const Address& address);

  // The buffer holds the states before the row of `next`.
  void Keep(const Address& next, std::unique_ptr<Buffer> buffer);

 private:
  struct Entry {
    Address row;
    std::unique_ptr<Buffer> buffer;
  };

  std::mutex mutex_;
  // The newest first.
  std::list<Entry> entries_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_XORWOW_POOL_H_
