#include "client/cpp/draw_lanes.h"

#include <chrono>
#include <deque>
#include <functional>
#include <string_view>
#include <thread>
#include <utility>
#include <variant>

#include "absl/status/status_macros.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "client/cpp/backoff.h"
#include "client/cpp/download.h"
#include "client/cpp/draw_message.h"
#include "google/protobuf/arena.h"

namespace variate::client {
namespace {

// A callback that made a blocking draw through a lane could wait for itself.
thread_local bool on_lane_thread = false;

}  // namespace

class DrawLanes::Lane {
 public:
  // An asynchronous draw that cannot share a message.
  struct LoneDraw {
    Source source;
    Origin origin;
    Destination values;
    DrawCallback done;

    void Fail(const absl::Status& status) { std::move(done)(status); }
  };

  Lane(Session& session, size_t connection, std::atomic<size_t>& unfinished)
      : session_(session), connection_(connection), unfinished_(unfinished) {}

  ~Lane() {
    {
      const absl::MutexLock lock(mutex_);
      closing_ = true;
      changed_.Signal();
    }
    if (thread_.joinable()) thread_.join();
  }

  void Enqueue(LoneDraw draw) {
    const absl::MutexLock lock(mutex_);
    Append(std::move(draw));
  }

  // For a draw that is mergeable.
  void Merge(const Source& source, const Origin& origin, Destination values, DrawCallback& done) {
    const absl::MutexLock lock(mutex_);
    DrawMessage* last = queue_.empty() ? nullptr : std::get_if<DrawMessage>(&queue_.back().work);
    if (last != nullptr && last->Add(source, origin, values, done)) return;
    DrawMessage message(session_);
    message.Add(source, origin, values, done);
    Append(std::move(message));
  }

  // Serves the draw on this thread if the lane is idle.
  void ServeOrMerge(const Source& source, const Origin& origin, Destination values,
                    DrawCallback done) {
    if (!TryOccupy()) return Merge(source, origin, values, done);
    DrawMessage message(session_);
    message.Add(source, origin, values, done);
    Serve(message);
    const absl::MutexLock lock(mutex_);
    busy_ = false;
    if (!queue_.empty()) changed_.Signal();
  }

 private:
  using Work = std::variant<DrawMessage, LoneDraw>;
  using Clock = std::chrono::steady_clock;

  struct Queued {
    Work work;
    Clock::time_point since = Clock::now();
  };

  // Needs `mutex_`.
  void Append(Work work) {
    ++unfinished_;
    queue_.push_back({std::move(work)});
    if (!thread_.joinable()) thread_ = std::thread([this] { ServeQueue(); });
    if (!busy_) changed_.Signal();
  }

  bool TryOccupy() {
    const absl::MutexLock lock(mutex_);
    return queue_.empty() && !std::exchange(busy_, true);
  }

  void ServeQueue() {
    on_lane_thread = true;
    const absl::MutexLock lock(mutex_);
    while (true) {
      while (!closing_ && (busy_ || queue_.empty())) changed_.Wait(&mutex_);
      if (closing_) return;
      busy_ = true;
      {
        Queued next = std::move(queue_.front());
        queue_.pop_front();
        mutex_.unlock();
        // What has waited through a whole outage does not get `retry_for` anew.
        const bool has_waited = !outage_.ok() && absl::FromChrono(gave_up_ - next.since) >=
                                                     session_.options().retry_for;
        std::visit([&](auto& kind) { has_waited ? kind.Fail(outage_) : Serve(kind); }, next.work);
      }
      if (--unfinished_ == 0) unfinished_.notify_all();
      mutex_.lock();
      busy_ = false;
    }
  }

  void Serve(LoneDraw& draw) {
    absl::StatusOr<Range> range = Download(session_, draw.source, draw.origin, draw.values, {});
    NoteOutage(range.status());
    std::move(draw.done)(std::move(range));
  }

  void NoteOutage(const absl::Status& status) {
    if (!absl::IsUnavailable(status)) return;
    outage_ = status;
    gave_up_ = Clock::now();
  }

  void Serve(DrawMessage& message) {
    const std::string_view request = message.Seal();
    google::protobuf::Arena arena;
    auto& response = *google::protobuf::Arena::Create<v1::DrawResponse>(&arena);
    const CallOptions unlimited;
    Backoff backoff(session_.options().retry_for, unlimited);
    absl::Status status;
    do {
      status = Exchange(request, response);
      if (status.ok()) status = message.CheckAnswer(response);
      // Another replica may still reach the store.
      if (absl::IsUnavailable(status)) call_.reset();
    } while (backoff.Retry(status));
    NoteOutage(status);
    if (status.ok()) {
      message.Deliver(response);
    } else {
      message.Fail(status);
    }
  }

  absl::Status Exchange(std::string_view request, v1::DrawResponse& response) {
    if (call_ == nullptr) {
      call_ = session_.transport().Start(connection_, *v1::DrawRequest::descriptor(), {});
    }
    call_->SendSerialized(request);
    if (call_->Receive(response)) return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(std::exchange(call_, nullptr)->Finish());
    return absl::UnavailableError("the server closed the call");
  }

  Session& session_;
  const size_t connection_;
  std::atomic<size_t>& unfinished_;
  // These belong to whoever set `busy_`.
  std::unique_ptr<Call> call_;
  absl::Status outage_;
  Clock::time_point gave_up_;

  // Unlike `std::mutex` it spins before it sleeps, and callers hold it for one draw's bytes.
  absl::Mutex mutex_;
  absl::CondVar changed_;
  std::deque<Queued> queue_;
  bool busy_ = false;
  bool closing_ = false;
  std::thread thread_;
};

DrawLanes::DrawLanes(Session& session) : session_(session) {
  for (int i = 0; i < session.options().connections; ++i) {
    lanes_.push_back(std::make_unique<Lane>(session, i, unfinished_));
  }
}

DrawLanes::~DrawLanes() = default;

void DrawLanes::Drain() {
  for (size_t count = unfinished_; count != 0; count = unfinished_) unfinished_.wait(count);
}

absl::StatusOr<Range> DrawLanes::Draw(const Source& source, const Origin& origin,
                                      Destination values) {
  ABSL_RETURN_IF_ERROR(session_.CheckProcess());
  if (on_lane_thread || !IsMergeable(session_, source, origin, values)) {
    return Download(session_, source, origin, values, {});
  }
  absl::StatusOr<Range> result;
  absl::Notification done;
  LaneOf(origin).ServeOrMerge(source, origin, values, [&](absl::StatusOr<Range> range) {
    result = std::move(range);
    done.Notify();
  });
  done.WaitForNotification();
  return result;
}

void DrawLanes::DrawAsync(const Source& source, Origin origin, Destination values,
                          DrawCallback done) {
  if (absl::Status status = session_.CheckProcess(); !status.ok()) {
    return std::move(done)(std::move(status));
  }
  Lane& lane = LaneOf(origin);
  if (IsMergeable(session_, source, origin, values)) {
    lane.Merge(source, origin, values, done);
  } else {
    lane.Enqueue({source, std::move(origin), values, std::move(done)});
  }
}

DrawLanes::Lane& DrawLanes::LaneOf(const Origin& origin) {
  const size_t key =
      origin.has_stream() ? std::hash<std::string_view>()(origin.stream().id()) : ThreadNumber();
  return *lanes_[key % lanes_.size()];
}

}  // namespace variate::client
