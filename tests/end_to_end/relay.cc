#include "tests/end_to_end/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <list>
#include <random>

#include "absl/log/check.h"
#include "absl/time/time.h"

namespace variate::testing {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kPacketBytes = size_t{256} << 10;
constexpr size_t kPacketsInFlight = 256;
constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

int NewSocket() { return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0); }

sockaddr_in Loopback(uint16_t port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(port),
          .sin_addr = {htonl(INADDR_LOOPBACK)},
          .sin_zero = {}};
}

// Forwards until a socket closes, and returns false, or until `budget` bytes have passed.
bool Forward(int from, int to, Clock::duration delay, size_t budget) {
  struct Packet {
    Clock::time_point due;
    std::string bytes;
  };
  std::deque<Packet> in_flight;
  std::string buffer(kPacketBytes, '\0');
  while (budget > 0 || !in_flight.empty()) {
    const timespec wait = absl::ToTimespec(absl::FromChrono(
        in_flight.empty() ? std::chrono::hours(1)
                          : std::max(in_flight.front().due - Clock::now(), Clock::duration())));
    const bool has_room = budget > 0 && in_flight.size() < kPacketsInFlight;
    pollfd readable = {.fd = has_room ? from : -1, .events = POLLIN, .revents = 0};
    if (ppoll(&readable, 1, &wait, nullptr) > 0) {
      const ssize_t size = read(from, buffer.data(), std::min(buffer.size(), budget));
      if (size <= 0) return false;
      budget -= size;
      in_flight.push_back({Clock::now() + delay, buffer.substr(0, size)});
    }
    for (; !in_flight.empty() && in_flight.front().due <= Clock::now(); in_flight.pop_front()) {
      const std::string& bytes = in_flight.front().bytes;
      if (send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) return false;
    }
  }
  return true;
}

}  // namespace

// One connection, with a thread for each direction.
class Relay::Link {
 public:
  Link(Relay& relay, int client, size_t budget) : client_(client), server_(NewSocket()) {
    const sockaddr_in target = Loopback(relay.target_port_);
    if (connect(server_, reinterpret_cast<const sockaddr*>(&target), sizeof(target)) != 0) Break();
    const int on = 1;
    for (const int end : {client_, server_})
      setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    up_ = std::thread([this, &relay] {
      Forward(client_, server_, relay.faults_.delay, kUnlimited);
      Break();
    });
    down_ = std::thread([this, &relay, budget] {
      if (Forward(server_, client_, relay.faults_.delay, budget)) ++relay.breaks_;
      Break();
    });
  }

  ~Link() {
    Break();
    up_.join();
    down_.join();
    close(client_);
    close(server_);
  }

  bool broken() const { return broken_; }

 private:
  void Break() {
    broken_ = true;
    shutdown(client_, SHUT_RDWR);
    shutdown(server_, SHUT_RDWR);
  }

  const int client_;
  const int server_;
  std::atomic<bool> broken_ = false;
  std::thread up_;
  std::thread down_;
};

Relay::Relay(uint16_t target_port, Faults faults)
    : target_port_(target_port), faults_(faults), listener_(NewSocket()) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof(address);
  PCHECK(bind(listener_, reinterpret_cast<sockaddr*>(&address), size) == 0);
  PCHECK(getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size) == 0);
  PCHECK(listen(listener_, SOMAXCONN) == 0);
  port_ = ntohs(address.sin_port);
  acceptor_ = std::thread([this] { Accept(); });
}

Relay::~Relay() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
}

void Relay::Accept() {
  std::minstd_rand random;
  std::uniform_int_distribution<size_t> budget(faults_.break_after_bytes,
                                               2 * faults_.break_after_bytes);
  std::list<Link> links;
  for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    ++connections_;
    links.remove_if([](const Link& link) { return link.broken(); });
    links.emplace_back(*this, client, faults_.break_after_bytes == 0 ? kUnlimited : budget(random));
  }
}

}  // namespace variate::testing
