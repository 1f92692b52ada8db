// The client's life, its draws, and its questions about the server.
#include "variate/client/client.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "client/cpp/download.h"
#include "client/cpp/draw_lanes.h"
#include "client/cpp/file_writer.h"
#include "client/cpp/layouts.h"
#include "client/cpp/session.h"
#include "client/cpp/uploads.h"
#include "client/cpp/wire.h"

namespace variate::client {
namespace {

bool OutgrowsMessage(const Source& source, const Session& session) {
  return source.bytes().size() > session.limits().message_bytes() / 2 &&
         source.message().has_distribution();
}

}  // namespace

absl::StatusOr<Client> Client::Connect(const ClientOptions& options) {
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Session> session, Session::Open(options));
  return Client(std::move(session));
}

Client::Client(std::unique_ptr<Session> session)
    : session_(std::move(session)),
      lanes_(std::make_unique<DrawLanes>(*session_)),
      uploads_(std::make_unique<Uploads>()) {}

Client::Client(Client&&) noexcept = default;

Client::~Client() {
  if (session_ == nullptr) return;
  if (session_->CheckProcess().ok()) {
    lanes_->Drain();
    uploads_->DeleteAll(*this);
  } else {
    // After a fork, closing would join threads that do not exist and end the parent's calls.
    std::ignore = lanes_.release();
    std::ignore = session_.release();
  }
}

Source Client::Fitted(const Source& source, const CallOptions& options) {
  if (!OutgrowsMessage(source, *session_)) return source;
  // A lock that another thread held at a fork is never released in the child.
  if (absl::Status status = session_->CheckProcess(); !status.ok())
    return Source(std::move(status));
  return uploads_->Of(*this, source, options);
}

absl::StatusOr<Range> Client::Draw(const Source& source, const Origin& origin, Destination values,
                                   const CallOptions& options) {
  const Polling::Turn turn(session_->polling());
  // A shared message cannot be ended or watched for one of its draws.
  if (options.deadline != absl::InfiniteFuture() || options.stop.stop_possible() ||
      options.progress) {
    return Download(*session_, Fitted(source, options), origin, values, options);
  }
  return lanes_->Draw(Fitted(source), origin, values);
}

void Client::DrawAsync(const Source& source, Origin origin, Destination values, DrawCallback done) {
  // Threads that copy one source contend for its count of owners.
  if (!OutgrowsMessage(source, *session_)) {
    return lanes_->DrawAsync(source, std::move(origin), values, std::move(done));
  }
  // The uploaded arrays last as long as the source.
  lanes_->DrawAsync(Fitted(source), std::move(origin), values,
                    [source, inner = std::move(done)](absl::StatusOr<Range> range) mutable {
                      std::move(inner)(std::move(range));
                    });
}

std::future<absl::StatusOr<Range>> Client::DrawAsync(const Source& source, Origin origin,
                                                     Destination values) {
  std::promise<absl::StatusOr<Range>> promise;
  std::future<absl::StatusOr<Range>> future = promise.get_future();
  DrawAsync(source, std::move(origin), values,
            [promise = std::move(promise)](absl::StatusOr<Range> range) mutable {
              promise.set_value(std::move(range));
            });
  return future;
}

absl::StatusOr<Range> Client::DrawChunks(const Source& source, const Origin& origin,
                                         std::optional<Dtype> dtype, uint64_t count,
                                         Delivery delivery, const ChunkHandler& handler,
                                         const CallOptions& options) {
  return Download(*session_, Fitted(source, options), origin, dtype, count, delivery, handler,
                  options);
}

absl::Status Client::CheckFit(const Source& source, const Destination& values,
                              const CallOptions& options) {
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<Field> fields,
      FieldsOf(*session_, Fitted(source, options), values.demanded_dtype(), options));
  return SamplesThatFill(values, fields).status();
}

absl::StatusOr<Range> Client::DrawToFile(const Source& source, const Origin& origin,
                                         std::optional<Dtype> dtype, uint64_t count, int descriptor,
                                         const CallOptions& options) {
  struct stat file = {};
  const int flags = fcntl(descriptor, F_GETFL);
  if (fstat(descriptor, &file) != 0 || (flags & O_ACCMODE) == O_RDONLY) {
    return absl::InvalidArgumentError("the file is not open for writing");
  }
  // On Linux, `pwrite` ignores its position if the file appends.
  if (!S_ISREG(file.st_mode) || (flags & O_APPEND) != 0) {
    const auto append = [=](const Chunk& chunk) { return WriteAll(descriptor, chunk.values); };
    return DrawChunks(source, origin, dtype, count, Delivery::kInOrder, append, options);
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<Field> fields,
                        FieldsOf(*session_, Fitted(source, options), dtype, options));
  const size_t sample_bytes = BytesOf(fields);
  const off_t start = lseek(descriptor, 0, SEEK_CUR);
  const auto position = [=](uint64_t index) {
    return static_cast<off_t>(start + index * sample_bytes);
  };
  PlacedWriter writer(descriptor);
  const auto place = [&](const Chunk& chunk) {
    return writer.Write(chunk.values, position(chunk.index));
  };
  ABSL_ASSIGN_OR_RETURN(Range range, DrawChunks(source, origin, CommonDtype(fields), count,
                                                Delivery::kInPlace, place, options));
  lseek(descriptor, position(count), SEEK_SET);
  return range;
}

absl::StatusOr<std::vector<Field>> Client::Describe(const Source& source,
                                                    std::optional<Dtype> dtype) {
  return FieldsOf(*session_, Fitted(source), dtype, {});
}

absl::StatusOr<v1::CheckProgramResponse> Client::CheckProgram(const Source& program) {
  ABSL_RETURN_IF_ERROR(program.status());
  if (!program.message().has_program()) {
    return absl::InvalidArgumentError("the source is not a program");
  }
  v1::CheckProgramRequest request;
  request.set_text(program.message().program().text());
  v1::CheckProgramResponse response;
  ABSL_RETURN_IF_ERROR(session_->Ask(request, response));
  return response;
}

absl::StatusOr<v1::GetServerInfoResponse> Client::GetServerInfo() {
  v1::GetServerInfoResponse response;
  ABSL_RETURN_IF_ERROR(session_->Ask(v1::GetServerInfoRequest(), response));
  return response;
}

absl::StatusOr<std::vector<v1::Job>> Client::ListJobs() {
  std::vector<v1::Job> jobs;
  v1::ListJobsRequest request;
  v1::ListJobsResponse page;
  do {
    ABSL_RETURN_IF_ERROR(session_->Ask(request, page));
    jobs.insert(jobs.end(), page.jobs().begin(), page.jobs().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return jobs;
}

absl::Status Client::CancelJob(uint64_t id) {
  v1::CancelJobRequest request;
  request.set_id(id);
  v1::CancelJobResponse response;
  // Not retried: a restarted server may have given the id to another job.
  return session_->Attempt(ThreadNumber(), request, response, {}, absl::OkStatus);
}

}  // namespace variate::client
