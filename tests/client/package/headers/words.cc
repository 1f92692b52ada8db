// Prints the first words of seed 6 with the header library alone.
#include <iostream>

#include "variate/address.h"

int main() {
  const variate::Block block = variate::Philox(variate::Counter(0, 0, variate::Tag::kOneWord), 6);
  for (const uint32_t word : block.word) std::cout << word << '\n';
}
