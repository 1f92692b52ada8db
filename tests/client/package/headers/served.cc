// Prints, with the header library alone, the values that a source has in a range.
// Usage: served SEED OFFSET COUNT CASE
#include <array>
#include <charconv>
#include <iostream>
#include <string>
#include <string_view>

#include "variate/variate.h"

namespace {

using variate::Address;

void Print(auto number, char end) {
  std::array<char, 32> text;
  std::cout << std::string_view(text.data(), std::to_chars(text.begin(), text.end(), number).ptr)
            << end;
}

// The same calls as draws.vc.
void PrintRun(const Address& address) {
  variate::Draws draws(address);
  const float z = draws(variate::Normal<float>{1, 2});
  const double rate = draws(variate::Gamma<double>{0.7, 40});
  const int64_t count = draws(variate::Poisson<int64_t>{rate});
  const double angle = draws(variate::Uniform<double>{-50, 50});
  Print(variate::Mul(variate::Exp(z), z) + variate::Erf(z), ' ');
  Print(count, ' ');
  Print(variate::Pow(rate, variate::Sin(angle)), '\n');
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const Address first = {.seed = std::stoull(argv[1]), .offset = std::stoull(argv[2])};
  const uint64_t count = std::stoull(argv[3]);
  const auto offer = [&](std::string_view name, const auto& distribution) {
    if (name != argv[4]) return;
    distribution.WithSampler([&](const auto& sampler) {
      for (uint64_t i = 0; i < count; ++i)
        Print(variate::SampleAt(sampler, Advance(first, i)), '\n');
    });
  };
  offer("bits --dtype uint32", variate::Bits<uint32_t>{});
  offer("uniform low=-1 high=0.3", variate::Uniform<double>{-1, 0.3});
  offer("integers low=-5 high=1000", variate::Integers<int64_t>{-5, 999});
  offer("normal loc=0.1 scale=3", variate::Normal<double>{0.1, 3});
  offer("normal loc=0.1 scale=3 --dtype float32", variate::Normal<float>{0.1, 3});
  offer("lognormal sigma=0.7 --dtype float32", variate::Lognormal<float>{0, 0.7});
  offer("exponential scale=0.3", variate::Exponential<double>{0.3});
  offer("gamma shape=0.4", variate::Gamma<double>{0.4, 1});
  offer("poisson lam=10.7", variate::Poisson<int64_t>{10.7});
  offer("poisson lam=3e9", variate::Poisson<int64_t>{3e9});
  if (std::string_view(argv[4]) == "--program draws.vc") {
    for (uint64_t i = 0; i < count; ++i) PrintRun(Advance(first, i));
  }
}
