#include "kernels/job/sobol_directions.h"

#include <vector>

#include "absl/base/no_destructor.h"
#include "variate/engines/sobol.h"

// kernels/tables/generate_sobol.py describes the file.
asm(".pushsection .rodata\n"
    "variate_sobol_bits: .incbin \"" VARIATE_SOBOL_FILE
    "\"\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const unsigned char variate_sobol_bits[];

namespace variate {
namespace {

std::vector<uint32_t> Expand() {
  size_t place = 0;
  const auto read = [&](int count) {
    uint32_t value = 0;
    for (int i = 0; i < count; ++i, ++place) {
      value |= (variate_sobol_bits[place / 8] >> place % 8 & 1) << i;
    }
    return value;
  };
  std::vector<uint32_t> table(size_t{kSobolBits} * kSobolDimensions);
  for (uint32_t dimension = 0; dimension < kSobolDimensions; ++dimension) {
    // The first dimension has all its initial numbers 1.
    const int degree = dimension == 0 ? kSobolBits : static_cast<int>(read(5));
    const uint32_t inner_terms = dimension == 0 ? 0 : read(degree - 1);
    uint32_t v[kSobolBits] = {};
    for (int bit = 0; bit < kSobolBits; ++bit) {
      if (bit < degree) {
        v[bit] = (dimension == 0 ? 1 : 2 * read(bit) + 1) << (kSobolBits - 1 - bit);
      } else {
        v[bit] = v[bit - degree] ^ v[bit - degree] >> degree;
        for (int i = 1; i < degree; ++i)
          v[bit] ^= (inner_terms >> (degree - 1 - i) & 1) * v[bit - i];
      }
      table[bit * kSobolDimensions + dimension] = v[bit];
    }
  }
  return table;
}

}  // namespace

std::span<const uint32_t> SobolDirections() {
  static const absl::NoDestructor<std::vector<uint32_t>> kDirections(Expand());
  return *kDirections;
}

}  // namespace variate
