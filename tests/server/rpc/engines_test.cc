// Requests on the engines that are not Philox. Only the store knows a stream's engine.
#include "tests/server/rpc/server_fixture.h"
#include "tests/server/status_matchers.h"
#include "variate/v1/arrays.pb.h"
#include "variate/v1/streams.pb.h"

namespace variate::server {
namespace {

constexpr Address kXorwow = {Engine::kXorwow, 123};
constexpr char kGamma[] = "distribution { gamma { shape: 2 } }";

std::string Normals(const Address& address, uint64_t offset, uint64_t count) {
  return ValuesOf({"normal", {{"loc", 0.0}, {"scale", 1.0}}, {}, {address.engine}},
                  Advance(address, offset), count);
}

class EnginesTest : public ServerFixture {
 protected:
  void SetUp() override {
    StartWithStream();
    ASSERT_THAT(Create("id: 'x' engine: ENGINE_XORWOW seed: 123"), IsOk());
    ASSERT_THAT(Create("id: 's' engine: ENGINE_SOBOL"), IsOk());
  }

  absl::Status Create(std::string_view text) {
    return client().Try(Text<v1::CreateStreamRequest>(text));
  }
};

TEST_F(EnginesTest, AStreamContinuesAndRepeatsAlsoAfterARestart) {
  const v1::SampleRequest request = SampleNormals(
      "origin { stream { id: 'x' } } count: 5000 request_id { client_id: 'c' sequence: 1 }");
  EXPECT_EQ(Sample(request).value(), Normals(kXorwow, 0, 5000));
  ASSERT_THAT(Start(), IsOk());
  EXPECT_EQ(Sample(request).value(), Normals(kXorwow, 0, 5000));
  EXPECT_EQ(Sample(SampleNormals("origin { stream { id: 'x' } } count: 3")).value(),
            Normals(kXorwow, 5000, 3));
  EXPECT_EQ(
      Sample(SampleNormals("origin { stream { id: 'x' replay_offset: 1 } } count: 3")).value(),
      Normals(kXorwow, 1, 3));
  EXPECT_EQ(OffsetOf("x"), 5003);
}

TEST_F(EnginesTest, AFillOnAStreamTakesOneRange) {
  const auto fill = Text<v1::FillArraysRequest>(R"pb(
    source { distribution { normal {} } }
    origin { stream { id: 'x' } }
    shape: 10
    names: 'y'
    request_id { client_id: 'c' sequence: 1 })pb");
  for (int attempt = 0; attempt < 2; ++attempt) ASSERT_THAT(client().Try(fill), IsOk());
  EXPECT_EQ(Sample(Text<v1::SampleRequest>("source { array { name: 'y' } } count: 10")).value(),
            Normals(kXorwow, 0, 10));
  EXPECT_EQ(OffsetOf("x"), 10);
}

TEST_F(EnginesTest, PointsComeFromSobolStreamsOnly) {
  const auto points = [&](std::string_view id) {
    return Sample(Text<v1::SampleRequest>(absl::StrCat(
        "source { distribution { uniform {} } dimensions: 2 } count: 3 origin { stream { id: '", id,
        "' } }")));
  };
  EXPECT_EQ(points("s").value(), BytesOf<double>({0, 0, 0.5, 0.5, 0.75, 0.25}));
  EXPECT_EQ(OffsetOf("s"), 3);
  for (const char* id : {"a", "x"}) {
    EXPECT_THAT(points(id), FailsWith("INVALID_ARGUMENT", "dimensions = 2"));
    EXPECT_EQ(OffsetOf(id), 0);
  }
}

TEST_F(EnginesTest, APairThatCannotWorkMovesNothing) {
  EXPECT_THAT(Sample(Text<v1::SampleRequest>(
                  absl::StrCat("source { ", kGamma, " } origin { stream { id: 'x' } } count: 3"))),
              FailsWith("INVALID_ARGUMENT", "normal, "));
  EXPECT_THAT(Sample(WithProgram<v1::SampleRequest>("output double y = normal();",
                                                    "origin { stream { id: 'x' } } count: 3")),
              FailsWith("INVALID_ARGUMENT", "xorwow"));
  EXPECT_EQ(OffsetOf("x"), 0);
  EXPECT_THAT(Sample(SampleNormals("origin { stream { id: 's' } } count: 4294967297")),
              FailsWith("OUT_OF_RANGE", "2^32"));
  EXPECT_EQ(OffsetOf("s"), 0);
}

TEST_F(EnginesTest, OneMessageMixesEngines) {
  const auto request =
      Text<v1::DrawRequest>(absl::StrCat(R"pb(
                                           sources { distribution { normal {} } }
                                           draws {
                                             origin { stream { id: 'x' } }
                                             count: 2
                                           }
                                           draws {
                                             origin { stream { id: 'x' } }
                                             count: 2
                                             source_index: 1
                                           }
                                           draws {
                                             origin { stream { id: 'a' } }
                                             count: 2
                                           }
                                           draws {
                                             origin { stream { id: 'x' } }
                                             count: 2
                                           }
                                           draws {
                                             origin { address { engine: ENGINE_SOBOL offset: 5 } }
                                             count: 2
                                           }
                                           request_id { client_id: 'c' sequence: 1 })pb",
                                         " sources { ", kGamma, " }"));
  for (int attempt = 0; attempt < 2; ++attempt) {
    const auto response = client().Call<v1::DrawResponse>(request).value();
    EXPECT_EQ(response.values(), Normals(kXorwow, 0, 2) + NormalsAt(7, 0, 2) +
                                     Normals(kXorwow, 2, 2) + Normals({Engine::kSobol}, 5, 2));
    EXPECT_THAT(response.results(1).failure().message(),
                testing::HasSubstr("gamma is not allowed"));
  }
  EXPECT_EQ(OffsetOf("x"), 4);
}

TEST_F(EnginesTest, PlainSobolRefusesSeedsAndChildren) {
  const auto refused = FailsWith("INVALID_ARGUMENT", "scrambled_sobol");
  EXPECT_THAT(Create("id: 't' engine: ENGINE_SOBOL seed: 1"), refused);
  EXPECT_THAT(Create("id: 't' child_of { parent_id: 's' }"), refused);
  EXPECT_THAT(Create("id: 't' engine: ENGINE_SOBOL child_of { parent_id: 'a' }"), refused);
  EXPECT_THAT(client().Try(Text<v1::ReseedStreamRequest>("id: 's' seed: 1")), refused);
  EXPECT_THAT(Sample(SampleNormals("origin { address { engine: ENGINE_SOBOL subsequence: 1 } }")),
              refused);
}

TEST_F(EnginesTest, ADrawThatNeedsTheCompilerHoldsUpNoOtherCallAndKeepsItsPlace) {
  faults_.stalls_slow_programs = true;
  const std::string draw = " draws { origin { stream { id: 'a' } } count: 50000 }";
  const auto call = client().Open(TestClient::PathOf(*v1::DrawRequest::descriptor()));
  for (const std::string name : {"gamma { shape: 12345 }", "normal {}"}) {
    call->Write(
        Text<v1::DrawRequest>(
            absl::StrCat("tag: ", name.size(), " sources { distribution { ", name, " } }", draw))
            .SerializeAsString());
  }
  ASSERT_TRUE(Eventually([&] { return faults_.stalled == 1; }));
  EXPECT_EQ(Sample(SampleNormals("origin { stream { id: 'a' } } count: 1")).value(),
            NormalsAt(7, 0, 1));
  faults_.stalls_slow_programs = false;
  for (int i = 0; i < 2; ++i) {
    const auto response = call->Read<v1::DrawResponse>().value();
    EXPECT_EQ(response.results(0).address().offset(), response.tag() == 9 ? 50001 : 1);
  }
}

}  // namespace
}  // namespace variate::server
