// A link with a delay in each direction, to a port of 127.0.0.1. It runs until it is killed.
#include <unistd.h>

#include <cstdint>
#include <iostream>

#include "absl/strings/numbers.h"
#include "tests/end_to_end/relay.h"

int main(int argc, char** argv) {
  uint16_t port = 0;
  uint32_t microseconds = 0;
  if (argc != 3 || !absl::SimpleAtoi(argv[1], &port) || !absl::SimpleAtoi(argv[2], &microseconds)) {
    std::cerr << "usage: variate-delay-relay PORT MICROSECONDS\n";
    return 2;
  }
  const variate::testing::Relay relay(port, {.delay = std::chrono::microseconds(microseconds)});
  std::cout << "listening on " << relay.address() << '\n' << std::flush;
  pause();
}
