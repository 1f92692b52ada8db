// A library that is loaded on first use, so that a server which never needs it does not pay for it.
#ifndef VARIATE_KERNELS_REDUCE_SHARED_LIBRARY_H_
#define VARIATE_KERNELS_REDUCE_SHARED_LIBRARY_H_

#include <dlfcn.h>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace variate {

// The library stays loaded. Loading can take a second.
template <typename Function>
absl::Status LoadFunction(const char* library, const char* name, Function*& function) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  function = handle ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
  if (function != nullptr) return absl::OkStatus();
  return absl::FailedPreconditionError(
      // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
      absl::StrCat("a matrix product needs ", library, " on the server: ", dlerror()));
}

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_SHARED_LIBRARY_H_
