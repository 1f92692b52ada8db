// How a server is set up. docs/server.md describes each option.
#ifndef VARIATE_SERVER_OPTIONS_H_
#define VARIATE_SERVER_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "kernels/program/bounds.h"
#include "server/arrays/array_info.h"
#include "server/auth/access_files.h"
#include "server/streams/stream_store.h"

namespace variate::server {

struct Limits {
  uint32_t message_bytes = uint32_t{4} << 20;
  uint32_t stream_id_bytes = 256;
  uint32_t queued_requests = 10'000;
  uint32_t connections = 10'000;
  uint64_t buffer_bytes = uint64_t{2} << 30;
  uint64_t transport_bytes = uint64_t{4} << 30;
  uint32_t launch_requests = 4096;
  uint32_t program_steps = program::kDefaultStepBudget;
  StorePolicy store;
  ArrayPolicy arrays;
};

struct ServerOptions {
  std::string listen = "127.0.0.1:50051";
  unsigned socket_mode = 0600;
  std::string metrics_listen = "off";
  std::string health_listen = "off";
  std::string state;
  // A PostgreSQL URL. Without one, the streams are in `state`.
  std::string database;
  AccessFiles access;
  bool insecure = false;
  std::chrono::seconds drain_time{20};
  Limits limits;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_OPTIONS_H_
