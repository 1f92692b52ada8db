// Times the ranges that a stream store issues, with no gRPC in the way. Each replica is a thread
// with a connection of its own, and sends one commit after another for 1000 streams of one tenant.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/streams/addresses.h"
#include "server/streams/postgres_store.h"
#include "server/streams/sqlite_store.h"

namespace variate::server {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kStreams = 1000;
constexpr std::chrono::seconds kDuration(1);
constexpr char kTenant[] = "store benchmark";

struct Load {
  int messages;
  int ranges;
};

// The milliseconds of each commit.
std::vector<double> Commit(StreamStore& store, Load load, Clock::time_point end) {
  std::mt19937_64 random(SeedFromOs());
  const std::string client = absl::StrCat(absl::Hex(random()), absl::Hex(random()));
  std::vector<Message> messages(load.messages, {kTenant, {}});
  std::vector<double> times;
  for (uint64_t sequence = 0; Clock::now() < end;) {
    for (Message& message : messages) {
      message.request_id = RequestId{client, ++sequence};
      message.operations.resize(load.ranges);
      for (Operation& operation : message.operations) {
        operation = op::Reserve{absl::StrCat("job-", random() % kStreams), 256};
      }
    }
    const Clock::time_point start = Clock::now();
    ABSL_CHECK_OK(OnlyOutcome(store.Apply(messages).value().front()));
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  return times;
}

void Measure(const std::vector<std::unique_ptr<StreamStore>>& stores, Load load) {
  std::vector<std::vector<double>> of_replica(stores.size());
  const Clock::time_point start = Clock::now();
  {
    std::vector<std::jthread> threads;
    threads.reserve(stores.size());
    for (size_t i = 0; i < stores.size(); ++i) {
      threads.emplace_back([&, i] { of_replica[i] = Commit(*stores[i], load, start + kDuration); });
    }
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  std::vector<double> times;
  for (const auto& each : of_replica) times.insert(times.end(), each.begin(), each.end());
  std::ranges::sort(times);
  absl::PrintF("%8d %8d %8d %10.0f %10.2f\n", stores.size(), load.messages, load.ranges,
               times.size() * load.messages * load.ranges / seconds, times[times.size() / 2]);
}

void Run(const std::string& state) {
  const bool shared = state.starts_with("postgres");
  std::vector<std::unique_ptr<StreamStore>> stores;
  Message create = {kTenant, {}};
  for (int i = 0; i < kStreams; ++i) {
    create.operations.emplace_back(op::Create{.id = absl::StrCat("job-", i)});
  }
  absl::PrintF("replicas messages   ranges   ranges/s  commit ms\n");
  for (const size_t replicas : shared ? std::vector{1, 4, 16} : std::vector{1}) {
    while (stores.size() < replicas) {
      stores.push_back((shared ? OpenPostgresStore(state) : OpenSqliteStore(state)).value());
    }
    ABSL_CHECK_OK(stores.front()->Apply({&create, 1}));
    for (const Load load : {Load{1, 1}, Load{64, 1}, Load{4, 500}}) Measure(stores, load);
  }
}

}  // namespace
}  // namespace variate::server

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: store_benchmark FOLDER|postgresql://...   (a scratch one)\n";
    return EXIT_FAILURE;
  }
  variate::server::Run(argv[1]);
}
