#include "server/streams/addresses.h"

#include <unistd.h>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "variate/engines/sobol.h"

namespace variate::server {

uint64_t SeedFromOs() {
  uint64_t seed = 0;
  ABSL_PCHECK(getentropy(&seed, sizeof(seed)) == 0);
  return seed;
}

absl::Status CheckRange(const Address& first, uint64_t count) {
  const bool sobol = IsSobol(first.engine);
  if (RangeFits(first.offset, count) && (!sobol || first.offset + count <= kSobolPoints)) {
    return absl::OkStatus();
  }
  return absl::OutOfRangeError(absl::StrCat("count = ", count, " is not allowed at offset ",
                                            first.offset, ": a range must end at or below ",
                                            sobol ? "2^32 on a Sobol engine" : "2^64 - 1"));
}

absl::StatusOr<Address> StartOf(Engine engine, std::optional<uint64_t> seed, uint32_t subsequence) {
  if (engine != Engine::kSobol) return Address{engine, seed ? *seed : SeedFromOs(), subsequence};
  constexpr std::string_view kOnlyOne =
      "be absent for the engine sobol, which has only one sequence: use scrambled_sobol";
  if (seed.value_or(0) != 0) return NotAllowed("seed", absl::StrCat(*seed), kOnlyOne);
  if (subsequence != 0) return NotAllowed("subsequence", absl::StrCat(subsequence), kOnlyOne);
  return Address{engine};
}

}  // namespace variate::server
