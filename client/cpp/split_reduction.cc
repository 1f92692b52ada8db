#include "client/cpp/split_reduction.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/synchronization/notification.h"
#include "client/cpp/replicas.h"
#include "client/cpp/wire.h"

namespace variate::client {
namespace {

// No count says how long a reduction takes, on any device and with any program.
constexpr absl::Duration kTimeAlone = absl::Milliseconds(100);

constexpr uint64_t kLeastPartSamples = 8192;
// Parts hold a power of two of samples, so it takes many to give the replicas like shares.
constexpr uint64_t kPartsPerReplica = 16;
constexpr uint64_t kMaxParts = 512;

// A count takes at most this much of a message, and so does a field's framing.
constexpr size_t kVarintBytes = 10;

class Split {
 public:
  Split(Session& session, const v1::ReduceRequest& request, const std::vector<Field>& fields,
        const CallOptions& options)
      : session_(session), request_(request), fields_(fields), options_(options) {}

  absl::StatusOr<ReduceAnswer> Run(const decltype(Reduction::on_estimates)& on_estimates) {
    absl::StatusOr<ReduceAnswer> answer;
    absl::Notification begun;
    absl::Notification ended;
    std::jthread alone([&](const std::stop_token& stop) {
      const auto progress = [&](const Range& range, uint64_t completed) {
        Report(range, completed);
        if (!begun.HasBeenNotified()) begun.Notify();
      };
      answer = RunReduction(session_, request_, fields_, {options_.deadline, stop, progress},
                            on_estimates);
      ended.Notify();
      if (!begun.HasBeenNotified()) begun.Notify();
    });
    const std::stop_callback on_stop(
        options_.stop, [source = alone.get_stop_source()]() mutable { source.request_stop(); });
    begun.WaitForNotification();
    const std::optional<uint64_t> part =
        ended.WaitForNotificationWithTimeout(kTimeAlone) ? std::nullopt : ChoosePart();
    if (part) alone.request_stop();
    ended.WaitForNotification();
    return part && absl::IsCancelled(answer.status()) ? RunParts(*part) : std::move(answer);
  }

 private:
  // The request for `count` samples from number `first` on.
  v1::ReduceRequest ByAddress(uint64_t first, uint64_t count, bool partial) {
    const std::scoped_lock lock(mutex_);
    const VersionedAddress& start = range_->address;
    v1::ReduceRequest request = request_;
    *request.mutable_origin() =
        FromAddress(VersionedAddress{Advance(start, first), start.values_version});
    request.set_count(count);
    request.set_partial(partial);
    PinRows(start.offset, *request.mutable_source());
    return request;
  }

  // The samples in a part. The state of one sample shows whether the server can merge this
  // reduction, and how many states fit a request.
  std::optional<uint64_t> ChoosePart() {
    const v1::ReduceRequest trial = ByAddress(0, 1, /*partial=*/true);
    const absl::StatusOr<ReduceAnswer> answer =
        RunReduction(session_, trial, fields_, {options_.deadline, options_.stop});
    if (!answer.ok()) return std::nullopt;
    const v1::PartialState& state = answer->state;
    const size_t state_bytes = state.summaries().size() + kVarintBytes * (state.counts_size() + 4);
    const size_t room = session_.limits().message_bytes();
    const uint64_t parts =
        std::min({kMaxParts, kPartsPerReplica * session_.transport().replicas(),
                  (room - std::min(room, trial.ByteSizeLong() + kVarintBytes)) / state_bytes});
    if (parts < 2) return std::nullopt;
    return std::max(std::bit_ceil((request_.count() - 1) / parts + 1), kLeastPartSamples);
  }

  absl::StatusOr<ReduceAnswer> RunParts(uint64_t samples) {
    struct Part {
      absl::StatusOr<ReduceAnswer> answer;
      std::stop_source stop;
      uint64_t completed = 0;
    };
    std::vector<Part> parts((request_.count() - 1) / samples + 1);
    const auto stop_from = [&](size_t first) {
      for (size_t i = first; i < parts.size(); ++i) parts[i].stop.request_stop();
    };
    const std::stop_callback on_stop(options_.stop, [&] { stop_from(0); });
    const Range range = *range_;
    std::atomic<uint64_t> completed = 0;
    const auto run = [&, connection = ThreadNumber()](size_t i) {
      // Only calls on one connection take exact turns among the replicas.
      SetThreadNumber(connection);
      const auto progress = [&](const Range& /*own*/, uint64_t now) {
        Report(range, completed += now - std::exchange(parts[i].completed, now));
      };
      const uint64_t first = i * samples;
      parts[i].answer = RunReduction(
          session_, ByAddress(first, std::min(samples, request_.count() - first), /*partial=*/true),
          fields_, {options_.deadline, parts[i].stop.get_token(), progress});
      // Earlier parts go on, since one of them may hold a program's first fault.
      if (!parts[i].answer.ok()) stop_from(i + 1);
    };
    {
      std::vector<std::jthread> threads;
      threads.reserve(parts.size());
      for (size_t i = 0; i < parts.size(); ++i) threads.emplace_back(run, i);
    }
    v1::ReduceRequest merge = ByAddress(0, request_.count(), /*partial=*/false);
    for (Part& part : parts) {
      ABSL_RETURN_IF_ERROR(part.answer.status());
      *merge.add_parts() = std::move(part.answer->state);
    }
    return RunReduction(session_, std::move(merge), fields_, {options_.deadline, options_.stop});
  }

  // Passes on only what is news to the caller.
  void Report(const Range& range, uint64_t completed) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(range_, range) == range && completed <= reported_) return;
    reported_ = completed;
    if (options_.progress) options_.progress(range, completed);
  }

  Session& session_;
  const v1::ReduceRequest& request_;
  const std::vector<Field>& fields_;
  const CallOptions& options_;

  std::mutex mutex_;
  std::optional<Range> range_;
  uint64_t reported_ = 0;
};

}  // namespace

absl::StatusOr<ReduceAnswer> RunOnReplicas(Session& session, const v1::ReduceRequest& request,
                                           const std::vector<Field>& fields,
                                           const CallOptions& options,
                                           const decltype(Reduction::on_estimates)& on_estimates) {
  if (session.transport().replicas() == 1 || request.count() <= kLeastPartSamples ||
      NeedsHome(request)) {
    return RunReduction(session, request, fields, options, on_estimates);
  }
  return Split(session, request, fields, options).Run(on_estimates);
}

}  // namespace variate::client
