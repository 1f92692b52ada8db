#include "client/cpp/draw_lanes.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/synchronization/notification.h"
#include "client/cpp/backoff.h"
#include "client/cpp/download.h"
#include "google/protobuf/arena.h"

namespace variate::client {
namespace {

// A callback that made a blocking draw through a lane could wait for itself.
thread_local bool on_lane_thread = false;

}  // namespace

class DrawLanes::Lane {
 public:
  Lane(Session& session, size_t connection, std::atomic<size_t>& unfinished)
      : session_(session), connection_(connection), unfinished_(unfinished) {}

  void Enqueue(PendingDraw draw) {
    ++unfinished_;
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(draw));
    if (!thread_.joinable()) thread_ = std::thread([this] { Work(); });
    if (!busy_ && queue_.size() == 1) changed_.notify_one();
  }

  // Serves the draw on this thread if the lane is idle, and queues it otherwise.
  void ServeOrEnqueue(PendingDraw draw) {
    std::unique_lock lock(mutex_);
    if (busy_ || !queue_.empty()) {
      lock.unlock();
      Enqueue(std::move(draw));
      return;
    }
    Serve({&draw, 1}, lock);
    if (!queue_.empty()) changed_.notify_one();
  }

  ~Lane() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

 private:
  void Work() {
    on_lane_thread = true;
    std::vector<PendingDraw> taken;
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return closing_ || (!busy_ && !queue_.empty()); });
      if (closing_) return;
      taken.swap(queue_);
      Serve(taken, lock);
      if (unfinished_.fetch_sub(taken.size()) == taken.size()) unfinished_.notify_all();
      taken.clear();
    }
  }

  // Finishes `draws` with the lock released, and with the lane marked as busy.
  void Serve(std::span<PendingDraw> draws, std::unique_lock<std::mutex>& lock) {
    busy_ = true;
    lock.unlock();
    while (!draws.empty()) draws = draws.subspan(ServeFront(draws));
    lock.lock();
    busy_ = false;
  }

  // Finishes one message's worth of draws, or one that cannot be merged. Returns how many.
  size_t ServeFront(std::span<PendingDraw> draws) {
    google::protobuf::Arena arena;
    auto& request = *google::protobuf::Arena::Create<v1::DrawRequest>(&arena);
    auto& response = *google::protobuf::Arena::Create<v1::DrawResponse>(&arena);
    PackDraws(session_, draws, request);
    if (request.draws().empty()) {
      PendingDraw& draw = draws.front();
      draw.Finish(Download(session_, draw.source, draw.origin, draw.values, {}));
      return 1;
    }
    draws = draws.first(request.draws_size());

    const CallOptions unlimited;
    Backoff backoff(session_.options().retry_for, unlimited);
    absl::Status status;
    do {
      status = Exchange(request, response);
    } while (backoff.Retry(status));
    if (status.ok()) {
      UnpackDraws(response, draws);
    } else {
      for (PendingDraw& draw : draws) draw.Finish(status);
    }
    return draws.size();
  }

  absl::Status Exchange(const v1::DrawRequest& request, v1::DrawResponse& response) {
    if (call_ == nullptr) {
      call_ = session_.transport().Start(connection_, *v1::DrawRequest::descriptor(), {});
    }
    call_->Send(request);
    if (call_->Receive(response)) {
      const absl::Status status = CheckAnswer(request, response);
      // Another replica may still reach the store.
      if (absl::IsUnavailable(status)) call_.reset();
      return status;
    }
    ABSL_RETURN_IF_ERROR(std::exchange(call_, nullptr)->Finish());
    return absl::UnavailableError("the server closed the call");
  }

  Session& session_;
  const size_t connection_;
  std::atomic<size_t>& unfinished_;
  // Belongs to whoever set `busy_`.
  std::unique_ptr<Call> call_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<PendingDraw> queue_;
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
  LaneOf(origin).ServeOrEnqueue({source, origin, values, [&](absl::StatusOr<Range> range) {
                                   result = std::move(range);
                                   done.Notify();
                                 }});
  done.WaitForNotification();
  return result;
}

void DrawLanes::DrawAsync(PendingDraw draw) {
  if (absl::Status status = session_.CheckProcess(); !status.ok()) {
    draw.Finish(std::move(status));
    return;
  }
  Lane& lane = LaneOf(draw.origin);
  lane.Enqueue(std::move(draw));
}

DrawLanes::Lane& DrawLanes::LaneOf(const Origin& origin) {
  const size_t key =
      origin.has_stream() ? std::hash<std::string_view>()(origin.stream().id()) : ThreadNumber();
  return *lanes_[key % lanes_.size()];
}

}  // namespace variate::client
