// The client's calls on named streams.
#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/session.h"
#include "client/cpp/wire.h"
#include "variate/client/client.h"

namespace variate::client {
namespace {

// The API's limit for both listing and importing.
constexpr size_t kStreamsPerMessage = 10'000;
// More than a stream takes in a message beside its id.
constexpr size_t kStreamBytes = 64;
// Leaves room under the 4 MiB that a client receives by default.
constexpr size_t kPageBytes = size_t{3} << 20;

size_t StreamsThatFit(const v1::Limits& limits, size_t bytes) {
  // One stream's worth of room is left for the rest of the message.
  return std::clamp<size_t>(bytes / (limits.stream_id_bytes() + kStreamBytes), 2,
                            kStreamsPerMessage + 1) -
         1;
}

Stream FromMessage(const v1::Stream& message) {
  return {message.id(), client::FromMessage(message.next())};
}

// Sends a request about the stream `id`, with a request id if it changes state.
template <typename Response, typename Request>
absl::StatusOr<Response> AskAbout(Session& session, std::string_view id, Request request) {
  request.set_id(id);
  if constexpr (requires { request.request_id(); }) {
    *request.mutable_request_id() = session.NextRequestId();
  }
  Response response;
  ABSL_RETURN_IF_ERROR(session.Ask(request, response));
  return response;
}

template <typename Response, typename Request>
absl::StatusOr<Stream> AskForStream(Session& session, std::string_view id, Request request) {
  ABSL_ASSIGN_OR_RETURN(const Response response,
                        AskAbout<Response>(session, id, std::move(request)));
  return FromMessage(response.stream());
}

template <typename Request, typename Options>
Request WithSeeding(const Options& options) {
  Request request;
  if (options.seed) request.set_seed(*options.seed);
  if (options.subsequence) request.set_subsequence(*options.subsequence);
  request.set_allow_duplicate_seed(options.allow_duplicate_seed);
  return request;
}

v1::CreateStreamRequest CreationOf(const StreamOptions& options) {
  auto request = WithSeeding<v1::CreateStreamRequest>(options);
  if (options.engine) request.set_engine(static_cast<v1::Engine>(*options.engine));
  request.set_allow_existing(options.allow_existing);
  return request;
}

// The server checks each message against its store, but cannot see clashes between messages.
absl::Status CheckDistinct(std::span<const Stream> streams, bool allow_duplicate_seed) {
  std::set<std::string_view> ids;
  std::set<std::tuple<Engine, uint64_t, uint32_t>> sequences;
  for (const auto& [id, next] : streams) {
    if (!ids.insert(id).second) {
      return absl::InvalidArgumentError(absl::StrCat("stream \"", id, "\" is listed twice"));
    }
    if (!allow_duplicate_seed &&
        !sequences.emplace(next.engine, next.seed, next.subsequence).second) {
      return absl::AlreadyExistsError(
          absl::StrCat("stream \"", id,
                       "\" has the engine, seed and subsequence of an earlier one in the list, and "
                       "so the same numbers: set allow_duplicate_seed if that is meant"));
    }
  }
  return absl::OkStatus();
}

absl::Status ImportPages(Session& session, std::span<const Stream> streams,
                         const ImportOptions& options) {
  const size_t page = StreamsThatFit(session.limits(), session.limits().message_bytes());
  for (size_t done = 0; done < streams.size(); done += page) {
    v1::ImportStreamsRequest request;
    for (const Stream& stream : streams.subspan(done, std::min(page, streams.size() - done))) {
      v1::Stream& message = *request.add_streams();
      message.set_id(stream.id);
      *message.mutable_next() = ToMessage(stream.next);
    }
    request.set_skip_ahead(options.skip_ahead);
    request.set_allow_rewind(options.allow_rewind);
    request.set_allow_duplicate_seed(options.allow_duplicate_seed);
    request.set_validate_only(options.validate_only);
    if (!options.validate_only) *request.mutable_request_id() = session.NextRequestId();
    v1::ImportStreamsResponse response;
    absl::Status status = session.Ask(request, response);
    if (!status.ok() && (done == 0 || options.validate_only)) return status;
    ABSL_RETURN_IF_ERROR(status) << "the first " << done << " streams were imported";
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Stream> Client::CreateStream(std::string_view id, const StreamOptions& options) {
  return AskForStream<v1::CreateStreamResponse>(*session_, id, CreationOf(options));
}

absl::StatusOr<Stream> Client::CreateChildStream(std::string_view id, std::string_view parent_id,
                                                 uint64_t index, const StreamOptions& options) {
  if (options.seed || options.subsequence) {
    return absl::InvalidArgumentError("a child's seed and subsequence come from its parent");
  }
  v1::CreateStreamRequest request = CreationOf(options);
  request.mutable_child_of()->set_parent_id(parent_id);
  request.mutable_child_of()->set_index(index);
  return AskForStream<v1::CreateStreamResponse>(*session_, id, std::move(request));
}

absl::StatusOr<Stream> Client::GetStream(std::string_view id) {
  return AskForStream<v1::GetStreamResponse>(*session_, id, v1::GetStreamRequest());
}

absl::Status Client::ListStreams(std::string_view prefix,
                                 absl::FunctionRef<void(const Stream&)> visit) {
  v1::ListStreamsRequest request;
  request.set_prefix(prefix);
  request.set_page_size(StreamsThatFit(session_->limits(), kPageBytes));
  v1::ListStreamsResponse page;
  do {
    ABSL_RETURN_IF_ERROR(session_->Ask(request, page));
    for (const v1::Stream& stream : page.streams()) visit(FromMessage(stream));
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

absl::StatusOr<Stream> Client::SeekStream(std::string_view id, uint64_t offset) {
  v1::SeekStreamRequest request;
  request.set_offset(offset);
  return AskForStream<v1::SeekStreamResponse>(*session_, id, std::move(request));
}

absl::StatusOr<Stream> Client::ReseedStream(std::string_view id, const ReseedOptions& options) {
  return AskForStream<v1::ReseedStreamResponse>(*session_, id,
                                                WithSeeding<v1::ReseedStreamRequest>(options));
}

absl::StatusOr<VersionedAddress> Client::ReserveRange(std::string_view id, uint64_t count,
                                                      std::optional<uint64_t> expected_offset) {
  v1::ReserveRangeRequest request;
  request.set_count(count);
  if (expected_offset) request.set_expected_offset(*expected_offset);
  ABSL_ASSIGN_OR_RETURN(const auto response,
                        AskAbout<v1::ReserveRangeResponse>(*session_, id, std::move(request)));
  return FromMessage(response.address());
}

absl::StatusOr<Stream> Client::DeleteStream(std::string_view id) {
  return AskForStream<v1::DeleteStreamResponse>(*session_, id, v1::DeleteStreamRequest());
}

absl::StatusOr<Stream> Client::AcceptValuesVersion(std::string_view id) {
  return AskForStream<v1::AcceptValuesVersionResponse>(*session_, id,
                                                       v1::AcceptValuesVersionRequest());
}

absl::Status Client::ImportStreams(std::span<const Stream> streams, const ImportOptions& options) {
  ABSL_RETURN_IF_ERROR(CheckDistinct(streams, options.allow_duplicate_seed));
  ImportOptions rehearsal = options;
  rehearsal.validate_only = true;
  ABSL_RETURN_IF_ERROR(ImportPages(*session_, streams, rehearsal));
  return options.validate_only ? absl::OkStatus() : ImportPages(*session_, streams, options);
}

}  // namespace variate::client
