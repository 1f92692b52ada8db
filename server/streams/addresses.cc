#include "server/streams/addresses.h"

#include <unistd.h>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "variate/address.h"

namespace variate::server {

uint64_t SeedFromOs() {
  uint64_t seed = 0;
  ABSL_PCHECK(getentropy(&seed, sizeof(seed)) == 0);
  return seed;
}

absl::Status CheckRange(uint64_t offset, uint64_t count) {
  if (RangeFits(offset, count)) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrCat("count = ", count, " is not allowed at offset ", offset,
                                            ": a range must end at or below 2^64 - 1"));
}

}  // namespace variate::server
