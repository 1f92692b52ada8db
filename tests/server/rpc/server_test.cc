// Streams over the wire, limits, faults, stopping, and what the server tells about itself.
#include <nlohmann/json.hpp>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernels/open_backend.h"
#include "server/rpc/admission.h"
#include "server/rpc/plan_cache.h"
#include "server/telemetry/log.h"
#include "tests/server/rpc/server_fixture.h"

namespace variate::server {
namespace {

using testing::HasSubstr;

constexpr std::string_view kEndless = "origin { address { seed: 1 } } count: 1000000000000000";
constexpr std::string_view kFiveOnStream = "origin { stream { id: 'a' } } count: 5";

class StreamServiceTest : public ServerFixture {
 protected:
  void SetUp() override { StartWithStream(); }

  // The stream in the reply, as "seed/subsequence/offset".
  template <typename Request, typename Response = v1::GetStreamResponse>
  std::string StreamAfter(std::string_view request) const {
    const v1::Address next =
        client().Call<Response>(Text<Request>(request)).value().stream().next();
    return absl::StrCat(next.seed(), "/", next.subsequence(), "/", next.offset());
  }
};

TEST_F(StreamServiceTest, EachMethodDoesWhatItSays) {
  const auto range =
      client().Call<v1::ReserveRangeResponse>(Text<v1::ReserveRangeRequest>("id: 'a' count: 9"));
  EXPECT_EQ(range.value().address().offset(), 0);
  EXPECT_EQ(range.value().count(), 9);
  EXPECT_EQ(StreamAfter<v1::GetStreamRequest>("id: 'a'"), "7/0/9");
  EXPECT_EQ(StreamAfter<v1::CreateStreamRequest>("id: 'a' allow_existing: true"), "7/0/9");
  EXPECT_EQ(StreamAfter<v1::SeekStreamRequest>("id: 'a' offset: 4"), "7/0/4");
  const Address child = Child({.seed = 7}, 2);
  EXPECT_EQ(StreamAfter<v1::CreateStreamRequest>("id: 'c' child_of { parent_id: 'a' index: 2 }"),
            absl::StrCat(child.seed, "/", child.subsequence, "/0"));
  EXPECT_EQ(StreamAfter<v1::ReseedStreamRequest>("id: 'a' seed: 0 subsequence: 3"), "0/3/0");
  EXPECT_EQ(StreamAfter<v1::DeleteStreamRequest>("id: 'a'"), "0/3/0");
  EXPECT_THAT(client().Try(Text<v1::GetStreamRequest>("id: 'a'")),
              FailsWith("STREAM_NOT_FOUND", "\"a\""));

  ASSERT_THAT(
      client().Try(Text<v1::ImportStreamsRequest>(
          "streams { id: 'a' next { seed: 5 offset: 1 values_version: 99 } } skip_ahead: 10")),
      IsOk());
  EXPECT_THAT(Sample(SampleNormals(kFiveOnStream)), FailsWith("VALUES_VERSION_MISMATCH", "99"));
  EXPECT_EQ(StreamAfter<v1::AcceptValuesVersionRequest>("id: 'a'"), "5/0/11");
  EXPECT_EQ(Sample(SampleNormals(kFiveOnStream)).value(), NormalsAt(5, 11, 5));
}

TEST_F(StreamServiceTest, ABadRequestNamesItsCause) {
  const auto refused = [](std::string_view cause) { return FailsWith("INVALID_ARGUMENT", cause); };
  const auto create = [&](const std::string& fields) {
    return client().Try(Text<v1::CreateStreamRequest>(fields));
  };
  EXPECT_THAT(create(""), refused("id = \"\""));
  EXPECT_THAT(create(R"(id: 'x\ny')"), refused(R"("x\ny")"));
  EXPECT_THAT(create(R"(id: 'x\302\233')"), refused("control characters"));
  EXPECT_THAT(create("id: '" + std::string(257, 'x') + "'"), refused("1 to 256 bytes"));
  EXPECT_THAT(create("id: '" + std::string(254, 'x') + "é'"), IsOk());
  EXPECT_THAT(create("id: 'x' child_of { parent_id: 'a' } subsequence: 1"), refused("subsequence"));
  EXPECT_THAT(client().Try(Text<v1::SeekStreamRequest>("id: 'a'")), refused("offset is missing"));
  const auto import = [&](std::string_view next) {
    return client().Try(Text<v1::ImportStreamsRequest>(
        absl::StrCat("skip_ahead: 1 streams { id: 'x' next { ", next, " } }")));
  };
  EXPECT_THAT(import("values_version: 1"), refused("seed of stream \"x\""));
  EXPECT_THAT(import("seed: 1"), refused("values_version of stream \"x\""));
  EXPECT_THAT(import("seed: 1 values_version: 1 offset: 18446744073709551615"),
              refused("skip_ahead = 1"));
}

TEST_F(StreamServiceTest, PagesCoverAPrefixOnce) {
  for (const char* id : {"j1", "j2", "j3", "j4", "k"}) {
    ASSERT_THAT(client().Try(Text<v1::CreateStreamRequest>(absl::StrCat("id: '", id, "'"))),
                IsOk());
  }
  auto request = Text<v1::ListStreamsRequest>("prefix: 'j' page_size: 2");
  std::string listed;
  do {
    const auto page = client().Call<v1::ListStreamsResponse>(request).value();
    for (const v1::Stream& stream : page.streams()) listed += stream.id();
    listed += "|";
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(listed, "j1j2|j3j4|");
}

class SharingTest : public ServerFixture {
 protected:
  // Calls that have begun and are read no further.
  std::vector<std::unique_ptr<TestCall>> Stall(const TestClient& reader, int count) {
    std::vector<std::unique_ptr<TestCall>> calls;
    for (int i = 0; i < count; ++i) {
      calls.push_back(reader.Start(SampleNormals(kEndless)));
      EXPECT_TRUE(calls.back()->ReadBytes());
    }
    return calls;
  }
};

TEST_F(SharingTest, StalledReadersStopNoOneAndLeaveNothingBehind) {
  options_.limits.buffer_bytes = 48 << 20;
  StartWithStream();
  const TestClient reader(server_->address(), {.small_window = true});
  std::vector<std::unique_ptr<TestCall>> stalled = Stall(reader, 100);
  EXPECT_TRUE(Sample(SampleNormals("origin { stream { id: 'a' } } count: 2000000")).value() ==
              NormalsAt(7, 0, 2'000'000));

  const auto page = client().Call<v1::ListJobsResponse>(Text<v1::ListJobsRequest>("page_size: 60"));
  const auto rest = client().Call<v1::ListJobsResponse>(
      Text<v1::ListJobsRequest>("page_token: '" + page.value().next_page_token() + "'"));
  EXPECT_EQ(page->jobs_size(), 60);
  EXPECT_EQ(rest.value().jobs_size(), 40);
  EXPECT_THAT(client().Try(Text<v1::CancelJobRequest>(absl::StrCat("id: ", page->jobs(0).id()))),
              IsOk());
  EXPECT_TRUE(absl::IsCancelled(stalled.front()->Finish()));
  stalled.clear();
  EXPECT_TRUE(BecomesIdle());
}

TEST_F(SharingTest, ADrawCallThatIsNotReadHoldsLittle) {
  options_.limits.buffer_bytes = 48 << 20;
  StartWithStream();
  const TestClient reader(server_->address(), {.small_window = true});
  const auto call = reader.Open(TestClient::PathOf(*v1::DrawRequest::descriptor()));
  const auto request =
      Text<v1::DrawRequest>("sources { distribution { normal {} } } draws { count: 262144 }");
  for (int i = 0; i < 60; ++i) call->Write(request.SerializeAsString());
  call->WritesDone();
  ASSERT_TRUE(Eventually([&] { return Metric("variate_buffer_bytes") >= 14 << 20; }));
  EXPECT_FALSE(client().Call<v1::DrawResponse>(request).value().has_failure());
  int answered = 0;
  while (const auto response = call->Read<v1::DrawResponse>()) answered += !response->has_failure();
  EXPECT_EQ(answered, 60);
}

TEST_F(SharingTest, ADeadlineEndsTheWork) {
  StartWithStream();
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      client().Start(SumNormals(kEndless), std::chrono::milliseconds(200))->Finish()));
  EXPECT_TRUE(BecomesIdle());
  EXPECT_TRUE(Eventually([&, samples = uint64_t{0}]() mutable {
    const uint64_t now = Info().activity().samples();
    return std::exchange(samples, now) == now;
  }));
}

TEST_F(SharingTest, ATenantAtItsLimitIsRefusedAndCanStillSeeItsJobs) {
  options_.limits.queued_requests = 3;
  StartWithStream();
  ASSERT_TRUE(BecomesIdle());
  const TestClient reader(server_->address(), {.small_window = true});
  std::vector<std::unique_ptr<TestCall>> stalled = Stall(reader, 3);
  EXPECT_THAT(Sample(SampleNormals(kFiveOnStream)), FailsWith("TOO_MANY_REQUESTS", "limit of 3"));
  EXPECT_EQ(client().Call<v1::DrawResponse>(v1::DrawRequest()).value().failure().reason(),
            "TOO_MANY_REQUESTS");
  EXPECT_EQ(Jobs().jobs_size(), 3);
  stalled.clear();
  ASSERT_TRUE(BecomesIdle());
  EXPECT_EQ(OffsetOf("a"), 0);
}

TEST_F(SharingTest, MessagesAndConnectionsPastTheirLimitsAreRefused) {
  options_.limits.message_bytes = 1024;
  options_.limits.connections = 1;
  StartWithStream();
  v1::ListStreamsRequest request;
  request.set_prefix(std::string(2000, 'x'));
  EXPECT_THAT(client().Try(request), FailsWith("RESOURCE_EXHAUSTED", "1024"));
  EXPECT_TRUE(absl::IsUnavailable(TestClient(server_->address()).IsServing().status()));
  EXPECT_EQ(Info().limits().connections(), 1);
}

class FaultTest : public SharingTest {};

TEST_F(FaultTest, RunningOutOfMemoryFailsOneRequestAndMovesNothing) {
  StartWithStream();
  const auto draw = Text<v1::DrawRequest>(R"pb(
    sources { distribution { normal {} } }
    draws {
      origin { stream { id: 'a' } }
      count: 50000
    })pb");
  for (std::atomic<absl::StatusCode>* fault : {&faults_.prepare, &faults_.allocate}) {
    *fault = absl::StatusCode::kResourceExhausted;
    EXPECT_THAT(Sample(SampleNormals(kFiveOnStream)), FailsWith("RESOURCE_EXHAUSTED", "injected"));
    EXPECT_EQ(client().Call<v1::DrawResponse>(draw).value().failure().message(), "injected");
    *fault = absl::StatusCode::kOk;
  }
  EXPECT_EQ(Sample(SampleNormals(kFiveOnStream)).value(), NormalsAt(7, 0, 5));
  EXPECT_TRUE(client().IsServing().value());
}

TEST_F(FaultTest, AFatalErrorEndsServiceAndARetryFindsItsRange) {
  StartWithStream();
  faults_.launch = absl::StatusCode::kUnavailable;
  const v1::SampleRequest request =
      SampleNormals(absl::StrCat(kFiveOnStream, " request_id { client_id: 'c' sequence: 1 }"));
  const auto call = client().Start(request);
  EXPECT_FALSE(call->ReadBytes());
  const absl::Status failure = call->Finish();
  EXPECT_TRUE(absl::IsUnavailable(failure));
  EXPECT_THAT(failure, FailsWith("DEVICE_FAILED", "injected"));

  faults_.launch = absl::StatusCode::kOk;
  EXPECT_THAT(Sample(SampleNormals("count: 1")), FailsWith("DEVICE_FAILED", "injected"));
  EXPECT_TRUE(Eventually([&] { return !client().IsServing().value(); }));
  EXPECT_THAT(server_->device_status(), FailsWith("DEVICE_FAILED", "injected"));

  ASSERT_THAT(Start(), IsOk());
  EXPECT_EQ(Sample(request).value(), NormalsAt(7, 0, 5));
  EXPECT_EQ(OffsetOf("a"), 5);
}

TEST_F(FaultTest, StoppingLetsOpenCallsFinishAndRefusesNewOnes) {
  options_.drain_time = std::chrono::minutes(2);
  ASSERT_THAT(Start({.small_window = true}), IsOk());
  const auto idle = client().Open(TestClient::PathOf(*v1::DrawRequest::descriptor()));
  const auto open = client().Start(SampleNormals("count: 3000000"));
  ASSERT_TRUE(open->ReadBytes());
  const std::jthread stopping([&] { server_.reset(); });
  EXPECT_TRUE(Eventually([&] { return !client().IsServing().value(); }));
  EXPECT_THAT(Sample(SampleNormals("count: 1")), FailsWith("SERVER_STOPPING", "stopping"));
  EXPECT_THAT(open->Finish(), IsOk());
  EXPECT_TRUE(absl::IsUnavailable(idle->Finish()));
}

TEST_F(FaultTest, CallsThatOutlastTheDrainCanBeRetried) {
  ASSERT_THAT(Start({.small_window = true}), IsOk());
  const auto stalled = Stall(client(), 1);
  const auto reducing = client().Start(SumNormals(kEndless));
  ASSERT_TRUE(reducing->ReadBytes());
  server_.reset();
  EXPECT_EQ(stalled[0]->Finish().code(), absl::StatusCode::kUnavailable);
  EXPECT_EQ(reducing->Finish().code(), absl::StatusCode::kUnavailable);
}

class TelemetryTest : public ServerFixture {};

TEST_F(TelemetryTest, MetricsCountWhatHappened) {
  StartWithStream();
  ASSERT_THAT(Sample(SampleNormals(kFiveOnStream)), IsOk());
  ASSERT_THAT(Sample(SampleNormals("count: 10")), IsOk());
  ASSERT_FALSE(client().Try(v1::SampleRequest()).ok());
  EXPECT_EQ(Metric(R"(variate_requests_total{code="OK",method="Sample"})"), 2);
  EXPECT_EQ(Metric(R"(variate_requests_total{code="INVALID_ARGUMENT",method="Sample"})"), 1);
  EXPECT_EQ(Metric(R"(variate_request_seconds_count{method="Sample"})"), 3);
  EXPECT_EQ(Metric("variate_samples_total"), 15);
  EXPECT_EQ(Metric("variate_launch_slices_sum"), 1);
  EXPECT_EQ(Metric("variate_queue_wait_seconds_count"), 1);
  EXPECT_EQ(Metric("variate_commit_messages_sum"), 2);
  EXPECT_TRUE(Metric("variate_device_memory_bytes"));
}

TEST_F(TelemetryTest, ReflectionListsTheServices) {
  ASSERT_THAT(Start(), IsOk());
  const auto call = client().Open("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo");
  call->Write("\x3a\x01*");  // list_services: "*"
  EXPECT_THAT(call->ReadBytes(), testing::Optional(HasSubstr("variate.v1.SampleService")));
}

TEST(LogTest, AnyTextStaysInsideItsField) {
  const std::string hostile = "\"}\n{\"level\":\"error\"\x1b[2J\xc2\x9b";
  testing::internal::CaptureStderr();
  Log(LogLevel::kError, "test", {{"id", hostile}, {"broken", "\xff"}, {"count", 3}});
  const std::string line = testing::internal::GetCapturedStderr();
  EXPECT_THAT(line, testing::MatchesRegex("[ -~]*\n"));
  const auto record = nlohmann::json::parse(line);
  EXPECT_EQ(record["id"], hostile);
  EXPECT_EQ(record["count"], 3);
}

TEST(AdmissionTest, ALargeRequestCountsAsManyForItsTenantAlone) {
  Admission admission(10);
  Admission::Ticket large = admission.Admit("x", 4 * Admission::kBytesPerRequest).value();
  EXPECT_THAT(admission.Admit("x", 0), IsOk());
  EXPECT_THAT(admission.Enlarge(large, 5 * Admission::kBytesPerRequest), IsOk());
  EXPECT_THAT(admission.Admit("x", 0), FailsWith("TOO_MANY_REQUESTS", "limit of 10"));
  EXPECT_THAT(admission.Admit("y", 0), IsOk());
  large.reset();
  const auto almost_all = admission.Admit("x", 8 * Admission::kBytesPerRequest);
  EXPECT_THAT(admission.Admit("x", 0), IsOk());
}

TEST(AdmissionTest, RequestsThatTurnOutLargeCannotAllGrow) {
  Admission admission(10);
  Admission::Ticket first = admission.Admit("x", 0).value();
  Admission::Ticket second = admission.Admit("x", 0).value();
  EXPECT_THAT(admission.Enlarge(first, 20 * Admission::kBytesPerRequest), IsOk());
  EXPECT_THAT(admission.Enlarge(second, Admission::kBytesPerRequest),
              FailsWith("TOO_MANY_REQUESTS", "limit of 10"));
}

TEST(PlanCacheTest, KeepsThePlansThatWereUsedLast) {
  const auto backend = OpenBackend({.choice = BackendChoice::kCpu}).value();
  PlanCache cache(*backend, 2 * (PlanCache::kEntryBytes + 2));
  std::string prepared;
  for (const char key : std::string_view("abacab")) {
    const auto translate = [&]() -> absl::StatusOr<Job> {
      prepared += key;
      return Job{DistributionSource{"bits", {}, {}}, ValuesSink{}};
    };
    ASSERT_THAT(cache.Get({key}, translate), IsOk());
  }
  EXPECT_EQ(prepared, "abcb");
}

TEST(PlanCacheTest, LeavesTheTableOfAnInversionToAThreadThatMayTakeLong) {
  const auto backend = OpenBackend({.choice = BackendChoice::kCpu}).value();
  PlanCache cache(*backend, size_t{1} << 30);
  const auto get = [&](bool inversion, Effort effort) {
    const DistributionSource source = {"poisson", {{"lam", 1e6}}, {}, {.inversion = inversion}};
    const auto translate = [&]() -> absl::StatusOr<Job> { return Job{source, ValuesSink{}}; };
    return cache.Get(inversion ? "inverted" : "plain", translate, effort).status();
  };
  EXPECT_THAT(get(false, Effort::kBrief), IsOk());
  EXPECT_TRUE(absl::IsDeadlineExceeded(get(true, Effort::kBrief)));
  EXPECT_THAT(get(true, Effort::kAny), IsOk());
  EXPECT_THAT(get(true, Effort::kBrief), IsOk());
}

}  // namespace
}  // namespace variate::server
