#include "client/cpp/download.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <stop_token>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/synchronization/mutex.h"
#include "client/cpp/backoff.h"
#include "client/cpp/layouts.h"
#include "client/cpp/wire.h"
#include "variate/v1/samples.pb.h"

namespace variate::client {
namespace {

uint64_t DivideUp(uint64_t a, uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

class Transfer {
 public:
  Transfer(Session& session, const Source& source, const std::vector<Field>& fields, uint64_t count,
           const ChunkHandler& handler, const CallOptions& options)
      : session_(session),
        sample_bytes_(BytesOf(fields)),
        handler_(handler),
        options_(options),
        attempt_options_{.deadline = options.deadline, .stop = stop_.get_token()},
        source_(ToMessage(source, CommonDtype(fields))),
        range_(RangeOf(fields, count)) {}

  absl::StatusOr<Range> Run(const Origin& origin, Delivery delivery) {
    if (options_.stop.stop_requested()) return absl::CancelledError("the draw was stopped");
    const std::stop_callback on_stop(
        options_.stop, [this] { Fail(absl::CancelledError("the draw was stopped")); });
    const uint64_t connections = session_.options().connections;
    const uint64_t piece = PieceFor(delivery);
    const uint64_t pieces = DivideUp(range_.count, piece);

    v1::SampleRequest request;
    *request.mutable_source() = source_;
    *request.mutable_origin() = origin;
    request.set_count(range_.count);
    if (Reserves(origin)) *request.mutable_request_id() = session_.NextRequestId();
    if (pieces > 1) request.set_send_count(0);
    const size_t home = ThreadNumber();
    Fail(Fetch(home, std::move(request), 0, pieces > 1 ? 0 : range_.count,
               [this](const Chunk& chunk) { return Deliver(chunk); }));

    if (pieces > 1 && !stop_.stop_requested()) {
      const uint64_t workers = std::min(pieces, connections);
      next_piece_ = workers;
      std::vector<std::jthread> others;
      for (uint64_t i = 1; i < workers; ++i) {
        others.emplace_back([=, this] { FetchPieces(home + i, i, piece, delivery); });
      }
      FetchPieces(home, 0, piece, delivery);
    }
    const absl::MutexLock lock(mutex_);
    ABSL_RETURN_IF_ERROR(failure_);
    ABSL_RETURN_IF_ERROR(fault_);
    return range_;
  }

 private:
  using Receiver = absl::FunctionRef<absl::Status(const Chunk&)>;

  // In place, each connection fetches one piece, which may be as short as a quarter of the option.
  // Two of those would not repay the round trip that reserves the range.
  uint64_t PieceFor(Delivery delivery) const {
    const ClientOptions& options = session_.options();
    const uint64_t piece = std::max<uint64_t>(options.piece_bytes / sample_bytes_, 1);
    if (delivery == Delivery::kInOrder && options.connections > 1) return piece;
    const uint64_t quarters = range_.count / DivideUp(piece, 4);
    if (quarters < 3 && range_.count <= piece) return piece;
    return DivideUp(range_.count, std::min<uint64_t>(quarters, options.connections));
  }

  VersionedAddress AddressOf(uint64_t index) const {
    return {Advance(range_.address, index), range_.address.values_version};
  }

  v1::SampleRequest RequestByAddress(uint64_t begin, uint64_t end) const {
    v1::SampleRequest request;
    *request.mutable_source() = source_;
    *request.mutable_origin() = FromAddress(AddressOf(begin));
    request.set_count(end - begin);
    return request;
  }

  // Receives the samples [begin, end) of the draw, which `request` asks for. The first response of
  // the first request fixes the draw's address.
  absl::Status Fetch(size_t connection, v1::SampleRequest request, uint64_t begin, uint64_t end,
                     Receiver receive) {
    Backoff backoff(session_.options().retry_for, attempt_options_);
    v1::SampleResponse response;
    absl::Status refusal;
    // Of a sample that comes in parts. After a retry they come again from the first.
    absl::Cord parts;
    const auto on_response = [&] {
      if (!located_) Locate(response);
      if (response.first_byte() == 0) parts.Clear();
      const bool follows = response.first_byte() == parts.size();
      parts.Append(response.values());
      if (follows && response.count() == 0 && !parts.empty() && parts.size() < sample_bytes_) {
        return absl::OkStatus();
      }
      const Chunk chunk = {
          {FromMessage(response.address()), response.count(), range_.dtype, range_.fields},
          begin,
          std::exchange(parts, {})};
      if (!follows || chunk.range.address != AddressOf(begin) ||
          response.dtype() != source_.dtype() || chunk.range.count > end - begin ||
          chunk.values.size() != chunk.range.count * sample_bytes_) {
        return absl::DataLossError("the server sent a chunk that is not the next of this draw");
      }
      if (chunk.range.count == 0) return absl::OkStatus();
      begin += chunk.range.count;
      ++chunks_;
      refusal = receive(chunk);
      return refusal;
    };
    for (uint64_t chunks = chunks_;;) {
      absl::Status status =
          session_.Attempt(connection, request, response, attempt_options_, on_response);
      if (!refusal.ok()) return refusal;
      if (located_ && begin == end && (status.ok() || absl::IsUnavailable(status))) {
        return absl::OkStatus();
      }
      if (status.ok()) return absl::DataLossError("the server ended the draw early");
      if (std::exchange(chunks, chunks_) != chunks_) backoff.Reset();
      // The range is taken, and the draw's other pieces may be what fills the tenant's limit.
      const bool waits = located_ && absl::IsResourceExhausted(status);
      if (!(waits ? backoff.Pause(status) : backoff.Retry(status))) return status;
      if (located_) request = RequestByAddress(begin, end);
    }
  }

  // Takes pieces of `piece` samples, beginning with number `first`, until none is left. In order, a
  // piece is held until those before it are delivered.
  void FetchPieces(size_t connection, uint64_t first, uint64_t piece, Delivery delivery) {
    const uint64_t pieces = DivideUp(range_.count, piece);
    std::vector<Chunk> held;
    const auto receive = [&](const Chunk& chunk) {
      if (chunk.index >= fault_index_) return absl::OutOfRangeError("an earlier run failed");
      if (delivery == Delivery::kInOrder) {
        held.push_back(chunk);
        return absl::OkStatus();
      }
      const absl::Status status = Deliver(chunk);
      Fail(status);
      return status;
    };
    for (uint64_t i = first; i < pieces && !stop_.stop_requested(); i = next_piece_++) {
      const uint64_t begin = i * piece;
      const uint64_t end = begin + std::min(piece, range_.count - begin);
      if (begin >= fault_index_) return;
      const absl::Status status =
          Fetch(connection, RequestByAddress(begin, end), begin, end, receive);
      if (absl::IsOutOfRange(status)) {
        NoteFault(begin, status);
        return;
      }
      Fail(status);
      for (const Chunk& chunk : held) {
        if (AwaitTurn(chunk.index)) Fail(Deliver(chunk));
      }
      held.clear();
    }
  }

  void Locate(const v1::SampleResponse& first) {
    range_.address = FromMessage(first.address());
    PinVersions(first.versions(), source_);
    PinRows(range_.address.offset, source_);
    located_ = true;
    if (options_.progress) options_.progress(range_, 0);
  }

  // Waits until `index` samples are delivered. Returns false if they never will be.
  bool AwaitTurn(uint64_t index) {
    const auto ready = [&] {
      return delivered_ == index || !failure_.ok() || index >= fault_index_;
    };
    const absl::MutexLock lock(mutex_, absl::Condition(&ready));
    return failure_.ok() && index < fault_index_;
  }

  absl::Status Deliver(const Chunk& chunk) {
    ABSL_RETURN_IF_ERROR(handler_(chunk));
    if (options_.progress) {
      // Under a lock of its own, so that the callback may stop the draw.
      const absl::MutexLock lock(progress_mutex_);
      options_.progress(range_, reported_ += chunk.range.count);
    }
    const absl::MutexLock lock(mutex_);
    delivered_ += chunk.range.count;
    return absl::OkStatus();
  }

  // A run has failed in the piece that begins at `index`. The pieces before it go on, since one of
  // them may hold an earlier failure.
  void NoteFault(uint64_t index, const absl::Status& status) {
    const absl::MutexLock lock(mutex_);
    if (index >= fault_index_) return;
    fault_index_ = index;
    fault_ = status;
  }

  // Keeps the first error, and cancels the other calls.
  void Fail(const absl::Status& status) {
    if (status.ok()) return;
    {
      const absl::MutexLock lock(mutex_);
      failure_.Update(status);
    }
    stop_.request_stop();
  }

  Session& session_;
  const size_t sample_bytes_;
  const ChunkHandler& handler_;
  const CallOptions& options_;
  std::stop_source stop_;
  const CallOptions attempt_options_;

  // Set before a second thread starts.
  v1::Source source_;
  Range range_;
  bool located_ = false;

  std::atomic<uint64_t> next_piece_ = 0;
  // Received, of all pieces.
  std::atomic<uint64_t> chunks_ = 0;
  absl::Mutex mutex_;
  uint64_t delivered_ = 0;
  absl::Status failure_;
  // Both change under `mutex_`.
  std::atomic<uint64_t> fault_index_ = std::numeric_limits<uint64_t>::max();
  absl::Status fault_;
  absl::Mutex progress_mutex_;
  uint64_t reported_ = 0;
};

}  // namespace

void Chunk::CopyTo(void* target) const {
  std::ignore = absl::CopyCordToSpan(values, {static_cast<char*>(target), values.size()});
}

absl::StatusOr<Range> Download(Session& session, const Source& source, const Origin& origin,
                               std::optional<Dtype> dtype, uint64_t count, Delivery delivery,
                               const ChunkHandler& handler, const CallOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Field> fields, FieldsOf(session, source, dtype, options));
  return Transfer(session, source, fields, count, handler, options).Run(origin, delivery);
}

absl::StatusOr<Range> Download(Session& session, const Source& source, const Origin& origin,
                               Destination values, const CallOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Field> fields,
                        FieldsOf(session, source, values.demanded_dtype(), options));
  ABSL_ASSIGN_OR_RETURN(const uint64_t count, SamplesThatFill(values, fields));
  const ChunkHandler copy = [values, sample_bytes = BytesOf(fields)](const Chunk& chunk) {
    chunk.CopyTo(values.data + chunk.index * sample_bytes);
    return absl::OkStatus();
  };
  return Transfer(session, source, fields, count, copy, options).Run(origin, Delivery::kInPlace);
}

}  // namespace variate::client
