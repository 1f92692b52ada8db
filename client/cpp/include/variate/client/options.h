// The options of a client and of its calls.
#ifndef VARIATE_CLIENT_OPTIONS_H_
#define VARIATE_CLIENT_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/time/time.h"
#include "variate/client/range.h"

namespace variate::client {

struct ClientOptions {
  // The defaults, overridden by VARIATE_SERVER, VARIATE_TLS, VARIATE_TLS_CA, VARIATE_TLS_CERT,
  // VARIATE_TLS_KEY, VARIATE_TOKEN_FILE, VARIATE_TOKEN and VARIATE_ARRAY_GROUP.
  static ClientOptions FromEnvironment();

  // HOST:PORT or unix:PATH. Calls are spread over all of a host's addresses, or over those of a
  // list such as "ipv4:10.0.0.5:50051,10.0.0.6:50051".
  std::string server = "127.0.0.1:50051";
  // Clients of one group keep their arrays on one replica, and so see each other's.
  std::string array_group = {};

  // Use TLS with the system's authorities. Each of the three files below implies TLS.
  bool tls = false;
  // The PEM file of the authority to trust, or the server's self-signed certificate.
  std::string tls_ca_file = {};
  // The client's PEM certificate and key, for mutual TLS.
  std::string tls_cert_file = {};
  std::string tls_key_file = {};

  // A file that holds the bearer token, or else the token itself. Without TLS, a token goes only to
  // a loopback address or a unix socket.
  std::string token_file = {};
  std::string token = {};

  // How long `Connect` waits for a server that is not up yet.
  absl::Duration wait_for_server = absl::ZeroDuration();
  // How long a call keeps trying after the server has become unavailable. Progress starts it anew.
  absl::Duration retry_for = absl::Minutes(1);

  // The most connections to a replica, from 1 to 64. To a lone server, each is opened when it is
  // first needed.
  int connections = 8;
  // From 1 KiB to 1 GiB. A draw in order holds one such piece in memory for each connection. A draw
  // in place takes a connection for each quarter of a piece, if it has three or more.
  size_t piece_bytes = size_t{2} << 20;
  // Whether concurrent small draws share messages. Otherwise each is a call of its own.
  bool merge_small_draws = true;
  // Whether a lone caller of `Draw` keeps its core for up to 1 ms, to see a quick reply sooner.
  bool poll = true;
};

// A call that ends early keeps the range that it has reserved.
struct CallOptions {
  // Ends the call with DEADLINE_EXCEEDED, retries included.
  absl::Time deadline = absl::InfiniteFuture();
  // Ends the call with CANCELLED.
  std::stop_token stop = {};
  // Called with 0 once the range is known, and then as samples are completed. One call at a time,
  // from any thread.
  std::function<void(const Range& range, uint64_t completed)> progress = {};
};

struct StreamOptions {
  // Default: Philox, or the parent's.
  std::optional<Engine> engine = {};
  // Default: one from the server's OS.
  std::optional<uint64_t> seed = {};
  // Default: 0.
  std::optional<uint32_t> subsequence = {};
  // Return an existing stream of this id as it stands, if it agrees with what is given here.
  bool allow_existing = false;
  // Allow the engine, seed and subsequence of another stream, and so the same numbers.
  bool allow_duplicate_seed = false;
};

struct ReseedOptions {
  // Default: one from the server's OS.
  std::optional<uint64_t> seed = {};
  // Default: the stream's.
  std::optional<uint32_t> subsequence = {};
  bool allow_duplicate_seed = false;
};

struct ImportOptions {
  // Added to every offset, to pass the ranges that were issued after the export.
  uint64_t skip_ahead = 0;
  // Allow an existing stream's offset to fall, or its engine, seed or subsequence to change.
  bool allow_rewind = false;
  bool allow_duplicate_seed = false;
  // Check the streams and change nothing.
  bool validate_only = false;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_OPTIONS_H_
