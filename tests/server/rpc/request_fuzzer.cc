#include "tests/server/rpc/request_fuzzer.h"

#include <utf8_validity.h>

#include <array>
#include <future>
#include <semaphore>
#include <tuple>

#include "absl/log/absl_check.h"
#include "kernels/open_backend.h"
#include "server/errors.h"
#include "server/rpc/array_requests.h"
#include "server/rpc/draw_batch.h"
#include "server/rpc/stream_requests.h"
#include "server/rpc/streamed_job.h"
#include "server/rpc/upload.h"
#include "server/streams/sqlite_store.h"
#include "tests/server/temporary_folder.h"
#include "variate/v1/programs.pb.h"

namespace variate::server {
namespace {

using Requests =
    std::tuple<v1::SampleRequest, v1::ReduceRequest, v1::DrawRequest, v1::FillArraysRequest,
               v1::UploadArrayRequest, v1::GetArrayRequest, v1::ListArraysRequest,
               v1::DeleteArrayRequest, v1::CheckProgramRequest, v1::CreateStreamRequest,
               v1::GetStreamRequest, v1::SeekStreamRequest, v1::ReseedStreamRequest,
               v1::ReserveRangeRequest, v1::DeleteStreamRequest, v1::ImportStreamsRequest,
               v1::AcceptValuesVersionRequest>;

constexpr size_t kMaxRefusalBytes = 400;
constexpr uint64_t kArrayBytes = 1 << 20;

class Target {
 public:
  void Run(const v1::SampleRequest& request) { RunJob<v1::SampleResponse>(request); }
  void Run(const v1::ReduceRequest& request) { RunJob<v1::ReduceResponse>(request); }
  void Run(const v1::FillArraysRequest& request) { RunJob<v1::FillArraysResponse>(request); }

  void Run(const v1::UploadArrayRequest& request) {
    const auto upload = Upload::Open(runtime_, tenant_, request, {});
    if (Accepted(upload.status()) && Accepted((*upload)->Add(request))) {
      Accepted((*upload)->Finish().status());
    }
  }

  void Run(const v1::GetArrayRequest& request) {
    v1::GetArrayResponse response;
    Accepted(GetArray(runtime_, tenant_, request, response));
  }

  void Run(const v1::ListArraysRequest& request) {
    v1::ListArraysResponse response;
    ABSL_CHECK_OK(ListArrays(runtime_, tenant_, request, response));
    ABSL_CHECK_LE(response.used_bytes(), kArrayBytes);
  }

  void Run(const v1::DeleteArrayRequest& request) { Accepted(DeleteArray(check_, request)); }

  void Run(const v1::CheckProgramRequest& request) {
    Accepted(runtime_.programs.Get(request.text()).status());
  }

  void Run(const v1::DrawRequest& request) {
    DrawBatch batch(runtime_);
    batch.request() = request;
    const absl::StatusOr<Message> message = batch.Check(tenant_);
    if (!Accepted(message.status())) return;
    const Answer answer = Apply(*message);
    if (!Accepted(answer.status())) return;
    const auto done = std::make_shared<std::promise<absl::Status>>();
    const std::optional<absl::Status> status =
        batch.Generate(*answer, [done](const absl::Status& later) { done->set_value(later); });
    ABSL_CHECK_OK(status ? *status : done->get_future().get());
    const v1::DrawResponse& response = batch.Respond(absl::OkStatus());
    ABSL_CHECK_EQ(response.results_size(), request.draws_size());
    ABSL_CHECK_LE(response.values().size(), kMaxDrawBytesPerMessage);
    for (const v1::DrawResult& result : response.results()) {
      const v1::Failure& failure = result.failure();
      Accepted({static_cast<absl::StatusCode>(failure.code()), failure.message()});
    }
  }

  template <typename Request>
  void Run(const Request& request) {
    const absl::StatusOr<Message> message = MessageOf(tenant_, request, runtime_.limits);
    if (Accepted(message.status())) Accepted(OnlyOutcome(Apply(*message)).status());
  }

 private:
  static bool Accepted(const absl::Status& status) {
    if (status.ok()) return true;
    ABSL_CHECK(absl::IsInvalidArgument(status) || absl::IsOutOfRange(status) ||
               absl::IsFailedPrecondition(status) || absl::IsNotFound(status) ||
               absl::IsAlreadyExists(status) || absl::IsAborted(status) ||
               ReasonOf(status) == "ARRAY_QUOTA_FULL")
        << status;
    // These quote a program or its names, and are cut short as the call ends.
    const bool may_be_long =
        ReasonOf(status) == "PROGRAM_INVALID" || status.message().starts_with("the program");
    ABSL_CHECK(!status.message().empty() &&
               (may_be_long || status.message().size() <= kMaxRefusalBytes) &&
               utf8_range::IsStructurallyValid(status.message()))
        << status;
    return false;
  }

  Answer Apply(Message message) {
    std::promise<Answer> promise;
    std::future<Answer> answer = promise.get_future();
    runtime_.streams.Apply(std::move(message), [done = std::move(promise)](Answer given) mutable {
      done.set_value(std::move(given));
    });
    return answer.get();
  }

  template <typename Response, typename Request>
  void RunJob(const Request& request) {
    const absl::StatusOr<CheckedJob<Response>> checked = CheckJob(check_, request);
    if (!Accepted(checked.status())) return;
    const auto* address = std::get_if<Address>(&checked->origin);
    const Outcome start =
        address != nullptr
            ? Stream{*address}
            : OnlyOutcome(
                  Apply({tenant_, {std::get<Operation>(checked->origin)}, checked->request_id}));
    if (!Accepted(start.status())) return;
    ABSL_CHECK(RangeFits(start->next.offset, CountOf(request)));
    const auto news = std::make_shared<std::counting_semaphore<>>(0);
    checked->job->Start(start->next, [news] { news->release(); });
    // A long job is cancelled after its first response.
    for (Step step = Step::kWait; step != Step::kLast;) {
      Response response;
      const absl::StatusOr<Step> next = checked->job->Next(response);
      // A program or a transform failed, or the sum of a segment did not fit.
      if (absl::IsOutOfRange(next.status())) return;
      step = next.value();
      if (step == Step::kMore && CountOf(request) > 100'000) return;
      if (step == Step::kWait) news->acquire();
    }
  }

  const std::string tenant_ = "fuzz";
  TemporaryFolder folder_;
  Runtime runtime_{{.limits = {.store = {}, .arrays = {.bytes = kArrayBytes}},
                    .backend = OpenBackend({.choice = BackendChoice::kCpu}).value(),
                    .inline_backend = OpenBackend({.choice = BackendChoice::kCpu}).value(),
                    .store = OpenSqliteStore(folder_.path()).value()}};
  Check check_ = {.runtime = runtime_, .tenant = tenant_, .may_compile = true};
};

}  // namespace

std::span<const google::protobuf::Message* const> FuzzedRequests() {
  static const auto kRequests = std::apply(
      []<typename... Request>(const Request&...) {
        return std::to_array<const google::protobuf::Message*>({&Request::default_instance()...});
      },
      Requests());
  return kRequests;
}

}  // namespace variate::server

// Protobuf's headers poison the memory that an arena takes back, and its library, which is built
// without AddressSanitizer, reuses that memory for maps without lifting the poison. It also
// grows repeated fields without moving the headers' marks of their ends.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0";
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static variate::server::Target target;
  if (size == 0) return -1;
  int index = 0;
  const auto run = [&](auto& request) {
    if (index++ != data[0] || !request.ParseFromArray(data + 1, static_cast<int>(size - 1))) {
      return false;
    }
    target.Run(request);
    return true;
  };
  variate::server::Requests requests;
  return std::apply([&](auto&... request) { return (run(request) || ...); }, requests) ? 0 : -1;
}
