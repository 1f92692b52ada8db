// Programs as the source of `Sample` and `Reduce`.
#include <numeric>

#include "absl/strings/str_cat.h"
#include "server/rpc/program_cache.h"
#include "tests/server/rpc/server_fixture.h"
#include "variate/v1/programs.pb.h"

namespace variate::server {
namespace {

using testing::ElementsAre;

constexpr std::string_view kRows = "param long shift = 0; output long y = row + shift;";
constexpr std::string_view kOnStream = "origin { stream { id: 'a' } } ";

class ProgramTest : public ServerFixture {
 protected:
  void SetUp() override {
    options_.limits.program_steps = program::kLeastStepBudget;
    StartWithStream();
  }
};

v1::SampleRequest Runs(std::string_view text, std::string_view rest) {
  return WithProgram<v1::SampleRequest>(text, rest);
}

TEST_F(ProgramTest, RowsCountFromTheFirstSampleOrFromTheRowOrigin) {
  std::vector<int64_t> rows(300'000);
  std::iota(rows.begin(), rows.end(), 0);
  const std::string range = "origin { address { seed: 1 offset: 50 } } count: 300000 ";
  EXPECT_TRUE(Sample(Runs(kRows, range)).value() == BytesOf(rows));
  const std::string moved =
      "source { row_origin: 40 program { parameters { key: 'shift' value { integer: 3 } } } }";
  std::iota(rows.begin(), rows.end(), 13);
  EXPECT_TRUE(Sample(Runs(kRows, range + moved)).value() == BytesOf(rows));
  const auto reduce =
      WithProgram<v1::ReduceRequest>(kRows, range + moved + "statistics: STATISTIC_MIN");
  EXPECT_EQ(client().Call<v1::ReduceResponse>(reduce)->results(0).statistics(0).integer(), "13");
  EXPECT_EQ(Metric("variate_compile_seconds_count"), 1);
  EXPECT_EQ(Metric("variate_program_jobs_total"), 3);
}

TEST_F(ProgramTest, ChunksHoldWholeSamplesOfAllFields) {
  const auto request = Runs("output int wide[3][341]; output double x = row; wide[2][340] = 5;",
                            absl::StrCat(kOnStream, "count: 600"));
  const auto chunks = client().CallForAll<v1::SampleResponse>(request).value();
  EXPECT_EQ(chunks[0].dtype(), v1::DTYPE_UNSPECIFIED);
  EXPECT_EQ(chunks[0].fields(0).name(), "wide");
  EXPECT_THAT(chunks[0].fields(0).shape(), ElementsAre(3, 341));
  EXPECT_EQ(chunks.at(1).fields_size(), 0);
  EXPECT_EQ(OffsetOf("a"), 600);
  const std::string values = Sample(request).value();
  EXPECT_EQ(values.size(), 600 * 4100);
  EXPECT_TRUE(values.ends_with(BytesOf<int32_t>({5}) + BytesOf<double>({599})));
}

TEST_F(ProgramTest, EachColumnHasItsOwnResultInResponsesThatAStockClientTakes) {
  const auto responses = client().CallForAll<v1::ReduceResponse>(WithProgram<v1::ReduceRequest>(
      "output double first = row; output double m[2][2]; m[1][0] = 7;",
      "count: 3 statistics: [STATISTIC_MEAN, STATISTIC_STDERR] even_bins { count: 100000 high: 9 "
      "}"));
  ASSERT_THAT(responses, IsOk());
  std::vector<std::string> found;
  for (const v1::ReduceResponse& response : *responses) {
    for (const v1::ReduceResult& result : response.results()) {
      found.push_back(absl::StrCat(result.name(), " ", result.statistics(0).real(), " ",
                                   result.statistics(1).real()));
    }
  }
  EXPECT_THAT(found, ElementsAre("first 1 0.57735", "m[0][0] 0 0", "m[0][1] 0 0", "m[1][0] 7 0",
                                 "m[1][1] 0 0"));
}

TEST_F(ProgramTest, ARefusalMovesNothing) {
  const std::string draw = absl::StrCat(kOnStream, "count: 5 ");
  const auto refusal = [&](std::string_view fields) {
    return client().Try(Runs(kRows, absl::StrCat(draw, "source { ", fields, " }")));
  };
  const auto invalid = [](const char* text) { return FailsWith("INVALID_ARGUMENT", text); };
  EXPECT_THAT(refusal("program { parameters { key: 'x' value { real: 1 } } }"),
              invalid("no parameter x"));
  EXPECT_THAT(refusal("program { parameters { key: 'shift' value {} } }"), invalid("is missing"));
  EXPECT_THAT(refusal("program { inputs { key: 'x' value { name: 'x' } } }"),
              invalid("no input x"));
  EXPECT_THAT(refusal("program { outputs: '" + std::string(50'000, '%') + "' }"),
              invalid("no output %%"));
  EXPECT_THAT(refusal("row_origin: 0"), invalid("expected_offset"));
  EXPECT_THAT(refusal("dtype: DTYPE_FLOAT32"), invalid("dtype = float32"));
  EXPECT_THAT(client().Try(Runs("input float x[]; output float y = x[0];", draw)),
              FailsWith("ARRAY_NOT_FOUND", "\"x\""));
  faults_.prepare = absl::StatusCode::kResourceExhausted;
  EXPECT_THAT(refusal(""), FailsWith("RESOURCE_EXHAUSTED", "injected"));
  EXPECT_EQ(OffsetOf("a"), 0);
}

TEST_F(ProgramTest, DrawRefusesProgramsAndArraysAlone) {
  const auto response = client()
                            .Call<v1::DrawResponse>(Text<v1::DrawRequest>(R"(
      sources { program { text: 'output int y = 1;' } } sources { array { name: 'a' } }
      sources { distribution { normal {} } }
      draws { count: 1 } draws { source_index: 1 count: 1 } draws { source_index: 2 count: 1 })"))
                            .value();
  EXPECT_THAT(response.results(0).failure().message(), testing::HasSubstr("source = program"));
  EXPECT_THAT(response.results(1).failure().message(), testing::HasSubstr("source = array"));
  EXPECT_TRUE(response.results(2).has_address());
}

TEST_F(ProgramTest, CheckProgramListsTheDeclarations) {
  v1::CheckProgramRequest request;
  request.set_text(
      "param float a = 0.5; param bool b; param int c = -2; input uint t[][3]; output bool y[2];");
  EXPECT_EQ(client().Call<v1::CheckProgramResponse>(request).value().SerializeAsString(),
            Text<v1::CheckProgramResponse>(R"(
      parameters { name: 'a' dtype: DTYPE_FLOAT32 default_value { real: 0.5 } }
      parameters { name: 'b' }
      parameters { name: 'c' dtype: DTYPE_INT32 default_value { integer: -2 } }
      inputs { name: 't' dtype: DTYPE_UINT32 shape: [-1, 3] }
      outputs { name: 'y' dtype: DTYPE_INT32 shape: 2 })")
                .SerializeAsString());
  request.set_text("output int y =\n  z;");
  EXPECT_THAT(client().Try(request), FailsWith("PROGRAM_INVALID", "line 2, column 3"));
}

TEST_F(ProgramTest, HostileProgramsFailWhileAnotherClientsDrawsGoOn) {
  struct Case {
    std::string text;
    const char* reason;
    const char* message;
  };
  const Case cases[] = {{"output double y = 1;\nwhile (y > 0) y += uniform();", "PROGRAM_FAULT",
                         "first at offset 9,"},
                        {"int t[4]; output int y = t[row < 70000 ? row & 3 : row];",
                         "PROGRAM_FAULT", "first at offset 70009,"},
                        {std::string(3'000'000, ';'), "PROGRAM_INVALID", "3000000 bytes"},
                        {"output int y = " + std::string(60'000, '('), "PROGRAM_INVALID", "nest"}};
  const std::string range = "origin { address { seed: 1 offset: 9 } } count: 1000000000000 ";
  const TestClient other(server_->address());
  const auto draw = SampleNormals("origin { address { seed: 2 } } count: 10000");
  for (const auto& [text, reason, message] : cases) {
    const auto sample = client().Start(Runs(text, range));
    const auto reduce =
        client().Start(WithProgram<v1::ReduceRequest>(text, range + "statistics: STATISTIC_SUM"));
    for (int i = 0; i < 5; ++i) {
      EXPECT_TRUE(other.Call<v1::SampleResponse>(draw).value().values() == NormalsAt(2, 0, 10'000));
    }
    EXPECT_THAT(sample->Finish(), FailsWith(reason, message));
    EXPECT_THAT(reduce->Finish(), FailsWith(reason, message));
  }
  EXPECT_TRUE(BecomesIdle());
}

TEST_F(ProgramTest, ASlowCompilationHoldsUpNothingElseAndCanBeCancelled) {
  ASSERT_THAT(client().Try(Runs(kRows, "count: 1")), IsOk());
  faults_.stalls_slow_programs = true;
  std::vector<std::unique_ptr<TestCall>> calls;
  calls.reserve(8);
  for (int i = 0; i < 8; ++i) {
    calls.push_back(client().Start(
        Runs(absl::StrCat("output int slow = ", i, ";"), absl::StrCat(kOnStream, "count: 1"))));
  }
  EXPECT_TRUE(Eventually([&] { return Jobs().jobs_size() == 8 && faults_.stalled > 0; }));
  EXPECT_THAT(client().Try(Runs(kRows, "count: 1")), IsOk());
  EXPECT_THAT(client().Try(Runs("output int y = ;", "")), FailsWith("PROGRAM_INVALID", "line 1"));
  EXPECT_THAT(client().Try(Runs("param int n; output int y = n;", "")),
              FailsWith("INVALID_ARGUMENT", "n is missing"));
  const v1::ListJobsResponse listed = Jobs();
  for (const v1::Job& job : listed.jobs()) {
    EXPECT_EQ(job.source(), "program");
    EXPECT_THAT(client().Try(Text<v1::CancelJobRequest>(absl::StrCat("id: ", job.id()))), IsOk());
  }
  for (const auto& call : calls) EXPECT_TRUE(absl::IsCancelled(call->Finish()));
  faults_.stalls_slow_programs = false;
  EXPECT_TRUE(BecomesIdle());
  EXPECT_LT(Metric("variate_compile_seconds_count").value(), 1 + 8);
  EXPECT_EQ(OffsetOf("a"), 0);
}

TEST(ProgramCacheTest, AProgramThatIsOnlyCheckedDoesNotCountAsCompiledForEver) {
  ProgramCache cache;
  const std::shared_ptr<CachedProgram> first = cache.Get(kRows).value();
  EXPECT_FALSE(cache.IsCompiled(*first));
  cache.NotePrepared(*first);
  for (size_t i = 0; i < ProgramCache::kPrograms; ++i) {
    EXPECT_TRUE(cache.IsCompiled(*cache.Get(kRows).value()));
    cache.NotePrepared(*cache.Get(absl::StrCat("output int y = ", i, ";")).value());
  }
  EXPECT_FALSE(cache.IsCompiled(*first));
}

}  // namespace
}  // namespace variate::server
