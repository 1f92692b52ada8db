#include "client/cli/load.h"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <deque>
#include <random>
#include <thread>

#include "absl/status/status_macros.h"
#include "absl/synchronization/blocking_counter.h"

namespace variate::cli {
namespace {

using Clock = std::chrono::steady_clock;

class Caller {
 public:
  Caller(client::Client& client, const Load& load, uint64_t seed)
      : client_(client),
        load_(load),
        dtype_(client::CommonDtype(load.fields)),
        sample_bytes_(client::BytesOf(load.fields)),
        seed_(seed),
        choices_(seed + 1),
        kinds_(load.weights.begin(), load.weights.end()),
        requests_(load.in_flight) {
    for (Request& request : requests_) {
      request.values.resize(load.LargestDraw() * sample_bytes_);
    }
  }

  // Makes at least one round of requests, and goes on until `end` or `failed`.
  absl::Status Run(Clock::time_point end, const std::atomic<bool>& failed) {
    tally_ = {};
    do {
      absl::BlockingCounter unfinished(static_cast<int>(requests_.size()));
      for (Request& request : requests_) Start(request, unfinished);
      unfinished.Wait();
      for (const Request& request : requests_) {
        ABSL_RETURN_IF_ERROR(request.status);
        tally_.latencies.Add(request.latency);
      }
    } while (Clock::now() < end && !failed);
    return absl::OkStatus();
  }

  const Tally& tally() const { return tally_; }

 private:
  struct Request {
    std::vector<std::byte> values;
    Clock::time_point start;
    Clock::duration latency;
    absl::Status status;
  };

  template <typename T>
  const T& OneOf(const std::vector<T>& items) {
    return items[std::uniform_int_distribution<size_t>(0, items.size() - 1)(choices_)];
  }

  void Start(Request& request, absl::BlockingCounter& unfinished) {
    const int kind = kinds_(choices_);
    const uint64_t count = OneOf(load_.counts);
    client::Origin origin = kind == kOnStream ? client::FromStream(OneOf(load_.streams))
                                              : client::FromSeed(seed_, tally_.samples);
    const auto finish = [&request, &unfinished](const auto& result) {
      request.latency = Clock::now() - request.start;
      request.status = result.status();
      unfinished.DecrementCount();
    };
    tally_.samples += count;
    tally_.on_streams += kind == kOnStream ? 1 : 0;
    request.start = Clock::now();
    if (kind == kReduction) {
      finish(client_.Reduce(
          load_.source, origin, count,
          {.statistics = {v1::STATISTIC_MEAN, v1::STATISTIC_VARIANCE}, .dtype = dtype_}));
      return;
    }
    const client::Destination values =
        dtype_ ? client::Destination(*dtype_, request.values.data(),
                                     count * sample_bytes_ / SizeOf(*dtype_))
               : client::Destination(sample_bytes_, request.values.data(), count);
    tally_.bytes += values.bytes();
    if (requests_.size() == 1) {
      finish(client_.Draw(load_.source, origin, values));
    } else {
      client_.DrawAsync(load_.source, std::move(origin), values, finish);
    }
  }

  client::Client& client_;
  const Load& load_;
  const std::optional<Dtype> dtype_;
  const size_t sample_bytes_;
  const uint64_t seed_;
  std::minstd_rand choices_;
  std::discrete_distribution<int> kinds_;
  std::vector<Request> requests_;
  Tally tally_;
};

}  // namespace

uint64_t Load::LargestDraw() const {
  return weights[kSeeded] + weights[kOnStream] > 0 ? std::ranges::max(counts) : 0;
}

absl::StatusOr<LoadResult> RunLoad(std::span<client::Client> clients, const Load& load) {
  std::deque<Caller> callers;
  for (client::Client& client : clients) {
    for (uint32_t i = 0; i < load.callers_per_client; ++i) {
      callers.emplace_back(client, load, callers.size());
    }
  }

  // The same threads warm up and are measured, since a thread keeps to its connection.
  const auto duration = absl::ToChronoNanoseconds(load.duration);
  Clock::time_point start = Clock::now();
  absl::StatusOr<v1::GetServerInfoResponse> before;
  std::barrier warmed_up(std::ssize(callers), [&]() noexcept {
    before = clients[0].GetServerInfo();
    start = Clock::now();
  });
  std::atomic<bool> failed = false;
  absl::Status first_error;
  std::vector<std::thread> threads;
  threads.reserve(callers.size());
  for (Caller& caller : callers) {
    threads.emplace_back([&] {
      const auto run = [&](Clock::time_point end) {
        const absl::Status status = caller.Run(end, failed);
        if (!status.ok() && !failed.exchange(true)) first_error = status;
      };
      run(start + duration / 5);
      warmed_up.arrive_and_wait();
      if (!failed) run(start + duration);
    });
  }
  for (std::thread& thread : threads) thread.join();

  LoadResult result;
  result.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  ABSL_RETURN_IF_ERROR(first_error);
  ABSL_RETURN_IF_ERROR(before.status());
  ABSL_ASSIGN_OR_RETURN(const v1::GetServerInfoResponse after, clients[0].GetServerInfo());
  result.before = before->activity();
  result.after = after.activity();
  for (const Caller& caller : callers) {
    result.tally.latencies.Merge(caller.tally().latencies);
    result.tally.samples += caller.tally().samples;
    result.tally.bytes += caller.tally().bytes;
    result.tally.on_streams += caller.tally().on_streams;
  }
  return result;
}

}  // namespace variate::cli
