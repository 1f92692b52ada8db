// Sample, Draw and Reduce.
#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "absl/strings/str_cat.h"
#include "server/rpc/draw_batch.h"
#include "tests/server/rpc/server_fixture.h"

namespace variate::server {
namespace {

constexpr std::string_view kFromStream = "origin { stream { id: 'a' } } ";

class SampleTest : public ServerFixture {
 protected:
  void SetUp() override { StartWithStream(); }
};

TEST_F(SampleTest, EveryRouteGivesTheBackendsBits) {
  uint64_t offset = 0;
  for (const uint64_t count : {uint64_t{0}, uint64_t{1}, kInlineSamples, kInlineSamples + 1,
                               uint64_t{390'625}, uint64_t{3'000'001}}) {
    const std::string expected = NormalsAt(7, offset, count);
    for (const std::string& origin :
         {std::string(kFromStream),
          absl::StrCat("origin { stream { id: 'a' replay_offset: ", offset, " } }"),
          absl::StrCat("origin { address { seed: 7 offset: ", offset, " } }")}) {
      EXPECT_TRUE(Sample(SampleNormals(absl::StrCat(origin, " count: ", count))).value() ==
                  expected)
          << origin << " count " << count;
    }
    offset += count;
    EXPECT_EQ(OffsetOf("a"), offset);
  }
  EXPECT_TRUE(BecomesIdle());
}

TEST_F(SampleTest, ParametersAndDefaultsReachTheBackend) {
  const auto sample = [&](std::string_view source) {
    return Sample(Text<v1::SampleRequest>(
                      absl::StrCat("source { ", source,
                                   " } origin { address { seed: 1 subsequence: 2 } } count: 5000")))
        .value();
  };
  const auto values = [](const DistributionSource& source) {
    return ValuesOf(source, {.seed = 1, .subsequence = 2}, 5000);
  };
  EXPECT_EQ(sample("distribution { gamma { shape: 2.5 } } dtype: DTYPE_FLOAT32"),
            values({"gamma", {{"shape", 2.5}, {"scale", 1.0}}, Dtype::kFloat32}));
  EXPECT_EQ(sample("distribution { normal { scale: 0 } }"),
            values({"normal", {{"loc", 0.0}, {"scale", 0.0}}, {}}));
  EXPECT_EQ(
      sample("distribution { integers { low: 5 unsigned_high: 18446744073709551615 "
             "endpoint: true } } dtype: DTYPE_UINT64"),
      values({"integers",
              {{"low", absl::int128(5)}, {"high", absl::int128(~uint64_t{0})}, {"endpoint", true}},
              Dtype::kUint64}));
}

TEST_F(SampleTest, ADrawWithNoSeedReportsTheOneItGot) {
  const auto first = client().Call<v1::SampleResponse>(SampleNormals("count: 9")).value();
  const auto second = client().Call<v1::SampleResponse>(SampleNormals("count: 9")).value();
  EXPECT_NE(first.address().seed(), second.address().seed());
  EXPECT_EQ(first.address().values_version(), kValuesVersion);
  EXPECT_EQ(first.values(), NormalsAt(first.address().seed(), 0, 9));
}

TEST_F(SampleTest, SendCountSendsAPartAndReservesTheWhole) {
  EXPECT_EQ(
      Sample(SampleNormals(absl::StrCat(kFromStream, "count: 1000000 send_count: 3"))).value(),
      NormalsAt(7, 0, 3));
  EXPECT_EQ(OffsetOf("a"), 1'000'000);
}

TEST_F(SampleTest, ARefusalNamesItsCauseAndMovesNothing) {
  const std::map<std::string, std::string> refusals = {
      {"", "source.distribution is missing"},
      {"source { distribution { poisson { lam: -10 } } }", "lam = -10"},
      {"source { distribution { poisson { lam: nan } } }", "lam = nan"},
      {"source { distribution { gamma {} } }", "shape is missing"},
      {"source { distribution { normal {} } dtype: DTYPE_INT32 }", "dtype = int32"},
      {"source { distribution { normal {} } dtype: 99 }", "dtype = 99"},
      {"source { distribution { normal {} } } request_id { client_id: 'c' }", "sequence = 0"},
      {"source { distribution { normal {} } } request_id { sequence: 1 }", "client_id = \"\""}};
  for (const auto& [fields, cause] : refusals) {
    EXPECT_THAT(
        client().Try(Text<v1::SampleRequest>(absl::StrCat(kFromStream, "count: 5 ", fields))),
        FailsWith("INVALID_ARGUMENT", cause));
  }
  EXPECT_EQ(OffsetOf("a"), 0);
}

TEST_F(SampleTest, ABadOriginIsRefused) {
  const auto from = [&](std::string_view origin) {
    return client().Try(SampleNormals(absl::StrCat("count: 5 origin { ", origin, " }")));
  };
  EXPECT_THAT(from("address { offset: 3 }"), FailsWith("INVALID_ARGUMENT", "come with a seed"));
  EXPECT_THAT(from("address { engine: 9 }"), FailsWith("INVALID_ARGUMENT", "engine = 9"));
  EXPECT_THAT(from("address { seed: 1 offset: 18446744073709551611 }"),
              FailsWith("OUT_OF_RANGE", "count = 5"));
  EXPECT_THAT(from("address { seed: 1 offset: 18446744073709551610 }"), IsOk());
  EXPECT_THAT(from("address { seed: 1 values_version: 0 }"),
              FailsWith("VALUES_VERSION_MISMATCH", "values_version = 0"));
  EXPECT_THAT(from("stream { id: 'b' }"), FailsWith("STREAM_NOT_FOUND", "\"b\""));
  EXPECT_THAT(from("stream { id: 'a' expected_offset: 1 }"),
              FailsWith("OFFSET_MISMATCH", "offset 0"));
}

TEST_F(SampleTest, AnUnknownFieldIsRefusedAtAnyDepth) {
  for (int depth = 0; depth < 4; ++depth) {
    v1::SampleRequest request = SampleNormals(absl::StrCat(kFromStream, "count: 5"));
    const std::array levels = {request.mutable_unknown_fields(),
                               request.mutable_origin()->mutable_unknown_fields(),
                               request.mutable_origin()->mutable_stream()->mutable_unknown_fields(),
                               request.mutable_source()
                                   ->mutable_distribution()
                                   ->mutable_normal()
                                   ->mutable_unknown_fields()};
    levels.at(depth)->AddVarint(77, 1);
    EXPECT_THAT(client().Try(request), FailsWith("UNKNOWN_FIELD", "no field 77"));
  }
  EXPECT_EQ(OffsetOf("a"), 0);
}

TEST_F(SampleTest, ARepeatAfterARestartGetsTheSameValues) {
  v1::SampleRequest request = SampleNormals(
      absl::StrCat(kFromStream, "count: 10 request_id { client_id: 'c' sequence: 1 }"));
  EXPECT_EQ(Sample(request).value(), NormalsAt(7, 0, 10));
  ASSERT_THAT(Start(), IsOk());
  EXPECT_EQ(Sample(request).value(), NormalsAt(7, 0, 10));
  request.mutable_source()->mutable_distribution()->mutable_uniform();
  EXPECT_THAT(Sample(request), FailsWith("REQUEST_ID_REUSED", "another request"));
  EXPECT_EQ(OffsetOf("a"), 10);
}

TEST_F(SampleTest, ConcurrentCallersTileTheStream) {
  std::mutex mutex;
  std::map<uint64_t, std::string> ranges;
  std::vector<std::jthread> callers;
  for (int count = 1; count <= 32; ++count) {
    callers.emplace_back([&, count] {
      const v1::SampleRequest request = SampleNormals(absl::StrCat(kFromStream, "count: ", count));
      for (int i = 0; i < 20; ++i) {
        const auto chunk = client().Call<v1::SampleResponse>(request).value();
        const std::scoped_lock lock(mutex);
        ranges[chunk.address().offset()] = std::string(chunk.values());
      }
    });
  }
  callers.clear();
  std::string joined;
  for (const auto& [offset, values] : ranges) joined += values;
  EXPECT_TRUE(joined == NormalsAt(7, 0, uint64_t{20} * 32 * 33 / 2));
}

class DrawTest : public SampleTest {
 protected:
  static v1::DrawRequest Draws(std::string_view rest) {
    return Text<v1::DrawRequest>(absl::StrCat("sources { distribution { normal {} } } ", rest));
  }

  static std::string ValuesIn(const v1::DrawResponse& response, int draw, size_t count) {
    return std::string(
        response.values().Subcord(response.results(draw).values_start(), count * sizeof(double)));
  }

  v1::DrawResponse Draw(const v1::DrawRequest& request) const {
    return client().Call<v1::DrawResponse>(request).value();
  }
};

TEST_F(DrawTest, OneBadDrawFailsAlone) {
  v1::DrawRequest request = Draws(R"pb(
    tag: 42
    sources { distribution { poisson { lam: -1 } } }
    draws {
      origin { stream { id: 'a' } }
      count: 3
    }
    draws {
      origin { stream { id: 'a' } }
      count: 3
      source_index: 1
    }
    draws {
      origin { stream { id: 'a' } }
      count: 3
      source_index: 2
    }
    draws {
      origin { stream { id: 'b' } }
      count: 3
    }
    draws {
      origin { stream { id: 'a' } }
      count: 4294967295
    }
    draws {
      origin { stream { id: 'a' } }
      count: 3
    }
    draws {
      origin { address { seed: 9 offset: 1 } }
      count: 5
    }
    draws {
      origin { stream { id: 'a' } }
      count: 0
    }
    draws {
      origin { stream { id: 'a' } }
      count: 4
    })pb");
  request.mutable_draws(5)->mutable_unknown_fields()->AddVarint(77, 1);
  const v1::DrawResponse response = Draw(request);
  EXPECT_EQ(response.tag(), 42);
  std::vector<std::string> reasons;
  for (const v1::DrawResult& result : response.results())
    reasons.push_back(result.failure().reason());
  ASSERT_THAT(reasons,
              testing::ElementsAre("", "INVALID_ARGUMENT", "INVALID_ARGUMENT", "STREAM_NOT_FOUND",
                                   "RESPONSE_TOO_LARGE", "UNKNOWN_FIELD", "", "", ""));
  EXPECT_EQ(ValuesIn(response, 0, 3), NormalsAt(7, 0, 3));
  EXPECT_EQ(ValuesIn(response, 6, 5), NormalsAt(9, 1, 5));
  EXPECT_EQ(response.results(7).address().offset(), 3);
  EXPECT_EQ(ValuesIn(response, 8, 4), NormalsAt(7, 3, 4));
  EXPECT_EQ(OffsetOf("a"), 7);
}

TEST_F(DrawTest, NoByteOfAnEarlierDrawIsSentAgain) {
  Draw(Draws("draws { origin { address { seed: 1 } } count: 2000 }"));
  ASSERT_TRUE(BecomesIdle());
  const v1::DrawResponse response = Draw(Draws(R"pb(
    draws {
      origin { stream { id: 'missing' } }
      count: 100
    }
    draws {
      origin { stream { id: 'a' } }
      count: 1
    })pb"));
  EXPECT_EQ(response.values(), NormalsAt(7, 0, 1) + std::string(8, '\0'));
}

TEST_F(DrawTest, ALoneSmallDrawOnAStreamNeedsNoLaunch) {
  const v1::DrawRequest request = Draws(absl::StrCat("draws { ", kFromStream, "count: 2 }"));
  // A draw that meets the end of the previous commit is not alone.
  constexpr uint64_t kDraws = 20;
  for (uint64_t i = 0; i < kDraws; ++i) {
    ASSERT_EQ(ValuesIn(Draw(request), 0, 2), NormalsAt(7, 2 * i, 2));
  }
  EXPECT_LT(Info().activity().launches(), kDraws);
}

TEST_F(DrawTest, OnlyABriefDrawThatIsAloneInItsMessageSkipsTheDevice) {
  constexpr std::string_view kOne = "draws { origin { address { seed: 7 } } count: 10000 }";
  EXPECT_EQ(ValuesIn(Draw(Draws(kOne)), 0, 10'000), NormalsAt(7, 0, 10'000));
  EXPECT_EQ(Info().activity().launches(), 0);
  EXPECT_EQ(ValuesIn(Draw(Draws(absl::StrCat(kOne, kOne))), 1, 10'000), NormalsAt(7, 0, 10'000));
  EXPECT_GT(Info().activity().launches(), 0);
}

TEST_F(DrawTest, AFullMessageTakesOneCommitAndSharesLaunches) {
  v1::DrawRequest request = Draws("request_id { client_id: 'c' sequence: 1 }");
  const auto draw = Text<v1::Draw>(absl::StrCat(kFromStream, "count: 64"));
  for (int i = 0; i < kMaxDrawsPerMessage; ++i) *request.add_draws() = draw;
  const uint64_t commits = Info().activity().commits();
  const v1::DrawResponse first = Draw(request);
  EXPECT_EQ(Info().activity().commits(), commits + 1);
  EXPECT_GT(Info().activity().largest_launch(), 200);
  EXPECT_TRUE(first.values() == NormalsAt(7, 0, uint64_t{64} * kMaxDrawsPerMessage));

  request.set_tag(2);
  EXPECT_TRUE(Draw(request).values() == first.values());
  *request.add_draws() = draw;
  EXPECT_THAT(Draw(request).failure().message(), testing::HasSubstr("at most 4096"));
  EXPECT_EQ(OffsetOf("a"), 64 * kMaxDrawsPerMessage);
}

TEST_F(DrawTest, AResponseFullOfFailuresFitsAStockClient) {
  v1::DrawRequest request = Draws("");
  for (int i = 0; i < kMaxDrawsPerMessage; ++i) {
    v1::Draw& draw = *request.add_draws();
    draw.mutable_origin()->mutable_stream()->set_id(std::string(900, '\1'));
  }
  *request.mutable_draws(0) = Text<v1::Draw>("count: 262144");
  const v1::DrawResponse response = Draw(request);
  EXPECT_EQ(response.values().size(), kMaxDrawBytesPerMessage);
  EXPECT_EQ(response.results(1).failure().reason(), "INVALID_ARGUMENT");
}

TEST_F(DrawTest, MessagesSentWithoutWaitingAreReservedInOrder) {
  constexpr uint64_t kMessages = 1000;
  const auto call = client().Open(TestClient::PathOf(*v1::DrawRequest::descriptor()));
  v1::DrawRequest request = Draws(absl::StrCat("draws { ", kFromStream, "count: 2 }"));
  for (uint64_t tag = 0; tag < kMessages; ++tag) {
    request.set_tag(tag);
    call->Write(request.SerializeAsString());
  }
  call->WritesDone();
  uint64_t answered = 0;
  while (const auto response = call->Read<v1::DrawResponse>()) {
    ASSERT_EQ(response->results(0).address().offset(), 2 * response->tag());
    ++answered;
  }
  EXPECT_EQ(answered, kMessages);
  EXPECT_THAT(call->Finish(), IsOk());
}

TEST_F(DrawTest, AMalformedMessageEndsTheCallAfterTheEarlierAnswers) {
  const auto call = client().Open(TestClient::PathOf(*v1::DrawRequest::descriptor()));
  call->Write(Draws(absl::StrCat("draws { ", kFromStream, "count: 2 }")).SerializeAsString());
  call->Write("\xff\xff");
  EXPECT_TRUE(call->ReadBytes());
  EXPECT_THAT(call->Finish(), FailsWith("INVALID_ARGUMENT", "not a valid"));
}

class ReduceTest : public SampleTest {};

TEST_F(ReduceTest, ReducesTheValuesThatSampleReturns) {
  constexpr uint64_t kCount = 3'000'001;
  const auto request = Text<v1::ReduceRequest>(R"pb(
    source { distribution { integers { low: -2 high: 8 } } }
    origin { stream { id: 'a' } }
    count: 3000001
    statistics: [ STATISTIC_MAX, STATISTIC_SUM, STATISTIC_MEAN ]
    even_bins { count: 5 low: 0 high: 5 })pb");
  const auto responses = client().CallForAll<v1::ReduceResponse>(request).value();
  EXPECT_EQ(responses.front().address().seed(), 7);
  EXPECT_EQ(responses.back().completed(), kCount);
  EXPECT_EQ(OffsetOf("a"), kCount);

  auto replay = SampleNormals("origin { stream { id: 'a' replay_offset: 0 } } count: 3000001");
  *replay.mutable_source() = request.source();
  std::vector<int64_t> values(kCount);
  std::memcpy(values.data(), Sample(replay).value().data(), kCount * sizeof(int64_t));
  std::map<int64_t, uint64_t> counts;
  int64_t sum = 0;
  for (const int64_t value : values) {
    ++counts[value];
    sum += value;
  }
  const v1::ReduceResult& result = responses.back().results(0);
  EXPECT_EQ(result.statistics(0).integer(), "7");
  EXPECT_EQ(result.statistics(1).integer(), absl::StrCat(sum));
  EXPECT_EQ(result.statistics(2).real(), static_cast<double>(sum) / kCount);
  EXPECT_THAT(result.histogram().edges(), testing::ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(result.histogram().counts(), testing::ElementsAre(counts[0], counts[1], counts[2],
                                                                counts[3], counts[4] + counts[5]));
  EXPECT_EQ(result.histogram().below(), counts[-2] + counts[-1]);
  EXPECT_EQ(result.histogram().above(), counts[6] + counts[7]);
}

TEST_F(ReduceTest, ARefusalMovesNothing) {
  const std::map<std::string, std::string> refusals = {
      {"count: 4611686018427387905", "at most 2^62"},
      {"count: 0 statistics: STATISTIC_MIN", "need a sample"},
      {"count: 5 statistics: 99", "statistic = 99"},
      {"count: 5 even_bins { count: 100001 low: 0 high: 1 }", "100001"}};
  for (const auto& [fields, cause] : refusals) {
    EXPECT_THAT(client().Try(SumNormals(absl::StrCat(kFromStream, fields))),
                FailsWith("INVALID_ARGUMENT", cause));
  }
  EXPECT_EQ(OffsetOf("a"), 0);
  EXPECT_EQ(client().Call<v1::ReduceResponse>(SumNormals("count: 0")).value().results_size(), 1);
}

TEST_F(ReduceTest, ALongOneReportsProgressAndCanBeListedAndCancelled) {
  const auto call =
      client().Start(SumNormals(absl::StrCat(kFromStream, "count: 1000000000000000")));
  for (uint64_t completed = 0; completed == 0;) {
    const std::optional<v1::ReduceResponse> progress = call->Read<v1::ReduceResponse>();
    ASSERT_TRUE(progress.has_value() && progress->results().empty());
    completed = progress->completed();
  }
  const v1::ListJobsResponse listed = Jobs();
  ASSERT_EQ(listed.jobs_size(), 1);
  const v1::Job& job = listed.jobs(0);
  EXPECT_EQ(absl::StrCat(job.kind(), " ", job.source(), " ", job.stream_id()), "reduce normal a");
  EXPECT_GT(job.completed(), 0);

  v1::CancelJobRequest cancel;
  cancel.set_id(job.id());
  EXPECT_THAT(client().Try(cancel), IsOk());
  EXPECT_TRUE(absl::IsCancelled(call->Finish()));
  EXPECT_TRUE(BecomesIdle());
  EXPECT_THAT(client().Try(cancel), FailsWith("JOB_NOT_FOUND", "is not running"));
  EXPECT_EQ(OffsetOf("a"), 1'000'000'000'000'000);
}

}  // namespace
}  // namespace variate::server
