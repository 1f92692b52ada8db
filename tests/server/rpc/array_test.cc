// Uploading, filling, reading and removing arrays.
#include <fstream>
#include <numeric>
#include <thread>

#include "absl/strings/str_cat.h"
#include "server/auth/tokens.h"
#include "tests/server/rpc/server_fixture.h"
#include "variate/v1/arrays.pb.h"

namespace variate::server {
namespace {

using testing::ElementsAre;
using Filled = v1::FillArraysResponse;

constexpr std::string_view kIncrement = "input int x[]; output int y = x[row] + 1;";
constexpr std::string_view kThreeInts = "name: 'x' dtype: DTYPE_INT32 shape: 3 ";
constexpr std::string_view kId = "request_id { client_id: 'c' sequence: 1 } ";

v1::FillArraysRequest FillNormals(std::string_view rest) {
  return Text<v1::FillArraysRequest>(absl::StrCat("source { distribution { normal {} } } ", rest));
}

v1::SampleRequest Elements(std::string_view name, uint64_t count, std::string_view rest = "") {
  return Text<v1::SampleRequest>(
      absl::StrCat("source { array { name: '", name, "' } } count: ", count, " ", rest));
}

class ArrayTest : public ServerFixture {
 protected:
  void SetUp() override {
    options_.limits.arrays.bytes = 64 << 20;
    options_.limits.arrays.clock = [now = now_] { return now->load(); };
    StartWithStream();
  }

  // A message for each part. The call is left open.
  std::unique_ptr<TestCall> BeginUpload(std::string_view header,
                                        const std::vector<std::string>& parts) {
    auto request = Text<v1::UploadArrayRequest>(header);
    auto call = client().Open(TestClient::PathOf(*v1::UploadArrayRequest::descriptor()));
    for (const std::string& part : parts) {
      request.set_values(part);
      call->Write(std::exchange(request, {}).SerializeAsString());
    }
    return call;
  }

  // Returns the version.
  absl::StatusOr<uint64_t> Upload(std::string_view header, const std::vector<std::string>& parts) {
    const auto call = BeginUpload(header, parts);
    call->WritesDone();
    const auto response = call->Read<v1::UploadArrayResponse>();
    if (absl::Status status = call->Finish(); !status.ok()) return status;
    return response.value().array().version();
  }

  void UploadOneTwoThree() { ASSERT_THAT(Upload(kThreeInts, {one_two_three_}), IsOk()); }

  v1::ListArraysResponse List(std::string_view fields = "") {
    return client().Call<v1::ListArraysResponse>(Text<v1::ListArraysRequest>(fields)).value();
  }

  bool ComesToHold(int64_t bytes) {
    return Eventually([&] {
      return faults_.device_bytes == bytes && std::cmp_equal(List().used_bytes(), bytes);
    });
  }

  const std::string one_two_three_ = BytesOf<int32_t>({1, 2, 3});
  // The server, which reads it, outlives this class's members.
  const std::shared_ptr<std::atomic<std::chrono::steady_clock::time_point>> now_ =
      std::make_shared<std::atomic<std::chrono::steady_clock::time_point>>();
};

TEST_F(ArrayTest, AnUploadInAnyPartsIsDownloadedAndReducedInAnyRange) {
  std::vector<int64_t> numbers(400'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  const std::string bytes = BytesOf(numbers);
  const uint64_t version = Upload("name: 'n' dtype: DTYPE_INT64 shape: [1000, 400]",
                                  {"", bytes.substr(0, 5), bytes.substr(5)})
                               .value();
  EXPECT_TRUE(Sample(Elements("n", 400'000)).value() == bytes);
  const auto two = Elements("n", 2, "origin { address { offset: 7 } }");
  EXPECT_EQ(Sample(two).value(), BytesOf<int64_t>({7, 8}));
  EXPECT_EQ(client().Call<v1::SampleResponse>(two)->versions().at("n"), version);
  const auto sum = client().Call<v1::ReduceResponse>(
      Text<v1::ReduceRequest>("source { array { name: 'n' } } origin { address { offset: 10 } } "
                              "count: 3 statistics: STATISTIC_SUM"));
  EXPECT_EQ(sum.value().results(0).statistics(0).integer(), "33");
  EXPECT_THAT(Sample(Elements("n", 400'001)), FailsWith("OUT_OF_RANGE", "400000 elements"));
  EXPECT_THAT(Sample(Elements("n", 1, "origin { stream { id: 'a' } }")),
              FailsWith("INVALID_ARGUMENT", "origin.stream"));
  auto stale = Elements("n", 1);
  stale.mutable_source()->mutable_array()->set_version(version + 1);
  EXPECT_THAT(Sample(stale), FailsWith("ARRAY_VERSION_MISMATCH", absl::StrCat(version)));
}

TEST_F(ArrayTest, ADistributionFillsAnArrayWithTheValuesOfItsRange) {
  const Filled filled =
      client()
          .Call<Filled>(FillNormals("origin { stream { id: 'a' } } shape: [3, 1000001] names: 'z'"))
          .value();
  EXPECT_THAT(filled.arrays(0).shape(), ElementsAre(3, 1'000'001));
  EXPECT_TRUE(Sample(Elements("z", 3'000'003)).value() == NormalsAt(7, 0, 3'000'003));
  EXPECT_EQ(OffsetOf("a"), 3'000'003);
}

TEST_F(ArrayTest, EmptyArraysAreWrittenListedAndRead) {
  ASSERT_THAT(Upload("name: 'x' dtype: DTYPE_INT32 shape: 0", {""}), IsOk());
  ASSERT_THAT(client().Try(WithProgram<v1::FillArraysRequest>(kIncrement, "shape: [5, 0]")),
              IsOk());
  EXPECT_EQ(Sample(Elements("y", 0)).value(), "");
  const v1::ListArraysResponse first = List("page_size: 1");
  EXPECT_EQ(first.arrays_size(), 1);
  const v1::ListArraysResponse second = List("page_token: '" + first.next_page_token() + "'");
  EXPECT_EQ(second.arrays(0).name(), "y");
  EXPECT_EQ(second.next_page_token(), "");
}

TEST_F(ArrayTest, AThousandFillsThatReplaceTheirInputsFitInTwoVersions) {
  options_.limits.arrays.bytes = 2 * 3000;
  ASSERT_THAT(Start(), IsOk());
  ASSERT_THAT(client().Try(WithProgram<v1::FillArraysRequest>(
                  "output int a = 0; output int b[2]; b[1] = 1;", "shape: 250")),
              IsOk());
  const auto step = WithProgram<v1::FillArraysRequest>(
      "input int a[]; input int b[][2]; output int c = a[249 - row] + b[row][1]; output int d[2]; "
      "d[1] = 1;",
      "shape: 250 names: ['a', 'b']");
  for (int i = 0; i < 1000; ++i) ASSERT_THAT(client().Try(step), IsOk());
  EXPECT_EQ(Sample(Elements("a", 250)).value(), BytesOf(std::vector<int32_t>(250, 1000)));
  EXPECT_TRUE(ComesToHold(3000));
}

TEST_F(ArrayTest, AFailedWriteLeavesTheOldVersion) {
  UploadOneTwoThree();
  EXPECT_THAT(Upload(kThreeInts, {"12345678"}), FailsWith("INVALID_ARGUMENT", "8 bytes"));
  EXPECT_THAT(Upload(kThreeInts, {"12345678", "12345678"}),
              FailsWith("INVALID_ARGUMENT", "16 bytes"));
  auto abandoned = BeginUpload(kThreeInts, {"1234"});
  EXPECT_TRUE(ComesToHold(24));
  abandoned.reset();
  EXPECT_THAT(
      client().Try(WithProgram<v1::FillArraysRequest>(
          "input int x[]; output int y = x[row]; output int z = 0;", "shape: 4 names: ['x', 'z']")),
      FailsWith("PROGRAM_FAULT", "row 3"));
  EXPECT_TRUE(ComesToHold(12));
  EXPECT_EQ(List().arrays_size(), 1);
  EXPECT_EQ(Sample(Elements("x", 3)).value(), one_two_three_);
}

TEST_F(ArrayTest, ARefusedFillMovesNoStream) {
  const auto refusal = [&](std::string_view fields) {
    return client().Try(FillNormals(absl::StrCat("origin { stream { id: 'a' } } ", fields)));
  };
  EXPECT_THAT(refusal("shape: 8388609 names: 'z'"),
              FailsWith("ARRAY_QUOTA_FULL", "67108872 bytes"));
  EXPECT_THAT(refusal("shape: [4294967296, 4294967296] names: 'z'"),
              FailsWith("INVALID_ARGUMENT", "2^48"));
  EXPECT_THAT(refusal("shape: 1"), FailsWith("INVALID_ARGUMENT", "number of names"));
  faults_.allocate = absl::StatusCode::kResourceExhausted;
  EXPECT_THAT(refusal("shape: 1 names: 'z'"), FailsWith("RESOURCE_EXHAUSTED", "injected"));
  EXPECT_EQ(OffsetOf("a"), 0);
  faults_.allocate = absl::StatusCode::kOk;
  EXPECT_THAT(refusal("shape: 8388608 names: 'z'"), IsOk());
}

TEST_F(ArrayTest, ARunningJobKeepsTheVersionThatItBeganWith) {
  ASSERT_THAT(client().Try(FillNormals("origin { address { seed: 1 } } shape: 4000000 names: 'z'")),
              IsOk());
  const TestClient reader(server_->address(), {.small_window = true});
  const auto download = reader.Start(Elements("z", 4'000'000));
  std::string values(download->Read<v1::SampleResponse>().value().values());
  ASSERT_THAT(client().Try(FillNormals("shape: 4000000 names: 'z'")), IsOk());
  EXPECT_EQ(List().used_bytes(), 64'000'000);
  ASSERT_THAT(client().Try(Text<v1::DeleteArrayRequest>("name: 'z'")), IsOk());
  while (const auto chunk = download->Read<v1::SampleResponse>())
    absl::AppendCordToString(chunk->values(), &values);
  EXPECT_TRUE(values == NormalsAt(1, 0, 4'000'000));
  EXPECT_TRUE(ComesToHold(0));
}

TEST_F(ArrayTest, ArraysOutlastNeitherTheIdleTimeNorARestart) {
  UploadOneTwoThree();
  EXPECT_EQ(Metric("variate_array_bytes"), 12);
  const uint64_t version = List().arrays(0).version();
  *now_ = now_->load() + std::chrono::seconds(Info().limits().array_idle_seconds());
  EXPECT_TRUE(ComesToHold(0));
  EXPECT_THAT(Sample(Elements("x", 3)), FailsWith("ARRAY_NOT_FOUND", "3600 s without use"));
  UploadOneTwoThree();
  ASSERT_THAT(Start(), IsOk());
  EXPECT_THAT(Sample(Elements("x", 3)), FailsWith("ARRAY_NOT_FOUND", "restart"));
  EXPECT_NE(Upload(kThreeInts, {one_two_three_}).value(), version);
}

TEST_F(ArrayTest, TenantsCannotSeeEachOthersArrays) {
  std::ofstream(absl::StrCat(folder_.path(), "/tokens")).close();
  const std::string owner = AddToken(folder_.path(), "owner").value();
  const std::string stranger = AddToken(folder_.path(), "stranger").value();
  ASSERT_THAT(Start({.token = owner}), IsOk());
  UploadOneTwoThree();
  const TestClient other(server_->address(), {.token = stranger});
  const auto missing = FailsWith("ARRAY_NOT_FOUND", "\"x\"");
  EXPECT_THAT(other.Try(Elements("x", 3)), missing);
  EXPECT_THAT(other.Try(WithProgram<v1::SampleRequest>(kIncrement, "count: 3")), missing);
  EXPECT_THAT(other.Try(Text<v1::GetArrayRequest>("name: 'x'")), missing);
  EXPECT_THAT(other.Try(Text<v1::DeleteArrayRequest>("name: 'x'")), missing);
  EXPECT_EQ(other.Call<v1::ListArraysResponse>(v1::ListArraysRequest()).value().ByteSizeLong(), 0);
  EXPECT_THAT(other.Try(FillNormals("shape: 3 names: 'x'")), IsOk());
  EXPECT_EQ(Sample(Elements("x", 3)).value(), one_two_three_);
}

TEST_F(ArrayTest, ARepeatedFillIsAppliedOnceAndReservesOnce) {
  UploadOneTwoThree();
  auto fill = WithProgram<v1::FillArraysRequest>(
      "param int a, b, c, d; input int x[]; output int y = x[row] + a + b + c + d;",
      absl::StrCat(kId, "origin { stream { id: 'a' } } shape: 3 names: 'x'"));
  for (const char* name : {"a", "b", "c", "d"}) {
    (*fill.mutable_source()->mutable_program()->mutable_parameters())[name].set_integer(1);
  }
  faults_.stalls_launches = true;
  const auto first = client().Start(fill);
  ASSERT_TRUE(first->Read<Filled>());
  const auto second = client().Start(fill);
  EXPECT_TRUE(Eventually([&] { return Jobs().jobs_size() == 2; }));
  EXPECT_EQ(Jobs().jobs(0).kind(), "fill");
  faults_.stalls_launches = false;
  const std::optional<std::string> answer = second->ReadBytes();
  EXPECT_EQ(first->ReadBytes().value(), answer);
  for (int i = 0; i < 5; ++i)
    EXPECT_EQ(client().Call<Filled>(fill).value().SerializeAsString(), answer);
  EXPECT_EQ(Sample(Elements("x", 3)).value(), BytesOf<int32_t>({5, 6, 7}));
  EXPECT_EQ(OffsetOf("a"), 3);
  fill.set_shape(0, 2);
  EXPECT_THAT(client().Try(fill), FailsWith("REQUEST_ID_REUSED", "another request"));
}

TEST_F(ArrayTest, ARepeatedReductionGetsItsFirstAnswer) {
  UploadOneTwoThree();
  const auto reduce = Text<v1::ReduceRequest>(
      absl::StrCat(kId,
                   "source { array { name: 'x' } } count: 3 row_length: 1 axis: AXIS_ROWS "
                   "statistics: STATISTIC_SUM into: 'sums'"));
  auto first = client().Call<v1::ReduceResponse>(reduce).value();
  const auto repeat = client().Call<v1::ReduceResponse>(reduce).value();
  EXPECT_EQ(repeat.dtype(), v1::DTYPE_INT32);
  // A slow run has sent the versions earlier, with its progress.
  const auto read = client().Call<v1::GetArrayResponse>(Text<v1::GetArrayRequest>("name: 'x'"));
  (*first.mutable_versions())["x"] = read.value().array().version();
  EXPECT_EQ(repeat.SerializeAsString(), first.SerializeAsString());
}

TEST_F(ArrayTest, TheRepeatOfACancelledFillTakesTheSameRange) {
  const auto fill =
      FillNormals(absl::StrCat(kId, "origin { stream { id: 'a' } } shape: 9 names: 'z'"));
  faults_.stalls_launches = true;
  EXPECT_TRUE(client().Start(fill)->Read<Filled>());
  EXPECT_TRUE(Eventually([&] { return Jobs().jobs_size() == 0; }));
  faults_.stalls_launches = false;
  EXPECT_TRUE(ComesToHold(0));
  ASSERT_THAT(client().Try(fill), IsOk());
  EXPECT_EQ(Sample(Elements("z", 9)).value(), NormalsAt(7, 0, 9));
  EXPECT_EQ(OffsetOf("a"), 9);
}

TEST_F(ArrayTest, ARepeatedUploadReplacesAStalledAttemptAndIsAppliedOnce) {
  const std::string header = absl::StrCat(kThreeInts, kId);
  const auto stalled = BeginUpload(header, {"1234"});
  EXPECT_TRUE(ComesToHold(12));
  const uint64_t version = Upload(header, {"123456789abc"}).value();
  EXPECT_TRUE(absl::IsCancelled(stalled->Finish()));
  UploadOneTwoThree();
  EXPECT_EQ(Upload(header, {"12345", "6789abc"}).value(), version);
  EXPECT_THAT(Upload(header, {"123456789abd"}), FailsWith("REQUEST_ID_REUSED", "another request"));
  EXPECT_EQ(Sample(Elements("x", 3)).value(), one_two_three_);
}

TEST_F(ArrayTest, StoppingEndsWritesThatWaitForTheClientTheCompilerOrAFirstAttempt) {
  const auto fill =
      WithProgram<v1::FillArraysRequest>("output int slow = 1;", absl::StrCat(kId, "shape: 1"));
  faults_.stalls_slow_programs = true;
  const auto upload = BeginUpload(kThreeInts, {"1234"});
  const auto compiling = client().Start(fill);
  EXPECT_TRUE(Eventually([&] { return faults_.stalled == 1; }));
  const auto repeat = client().Start(fill);
  EXPECT_TRUE(Eventually([&] { return Jobs().jobs_size() == 2 && faults_.device_bytes == 12; }));
  std::jthread stop([&] { server_.reset(); });
  for (TestCall* call : {upload.get(), compiling.get(), repeat.get()}) {
    EXPECT_TRUE(absl::IsUnavailable(call->Finish()));
  }
  faults_.stalls_slow_programs = false;
  stop.join();
  EXPECT_EQ(faults_.device_bytes, 0);
}

TEST_F(ArrayTest, ARepeatedDeleteSparesANewerArray) {
  const auto request = Text<v1::DeleteArrayRequest>(absl::StrCat(kId, "name: 'x'"));
  for (const int left : {0, 1}) {
    UploadOneTwoThree();
    EXPECT_THAT(client().Try(request), IsOk());
    EXPECT_EQ(List().arrays_size(), left);
  }
}

}  // namespace
}  // namespace variate::server
