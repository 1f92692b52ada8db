// A bad network on loopback.
#ifndef VARIATE_TESTS_END_TO_END_RELAY_H_
#define VARIATE_TESTS_END_TO_END_RELAY_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>

namespace variate::testing {

// Forwards TCP connections from a port of its own to another port of 127.0.0.1.
class Relay {
 public:
  struct Faults {
    // Added in each direction.
    std::chrono::microseconds delay = {};
    // Breaks each connection once it has carried from one to two times this many bytes from the
    // server. 0 breaks none.
    size_t break_after_bytes = 0;
  };

  Relay(uint16_t target_port, Faults faults);
  ~Relay();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  int connections() const { return connections_; }
  int breaks() const { return breaks_; }

 private:
  class Link;

  void Accept();

  const uint16_t target_port_;
  const Faults faults_;
  const int listener_;
  uint16_t port_ = 0;
  std::atomic<int> connections_ = 0;
  std::atomic<int> breaks_ = 0;
  std::thread acceptor_;
};

}  // namespace variate::testing

#endif  // VARIATE_TESTS_END_TO_END_RELAY_H_
