// Who may call the server, and what each tenant sees.
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernels/open_backend.h"
#include "server/auth/certificate.h"
#include "server/auth/listen_address.h"
#include "server/auth/tokens.h"
#include "server/telemetry/log.h"
#include "tests/server/rpc/server_fixture.h"

namespace variate::server {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class AccessTest : public ServerFixture {
 protected:
  std::string PathOf(std::string_view name) const {
    return absl::StrCat(folder_.path(), "/", name);
  }

  std::string Read(std::string_view name) const {
    return (std::ostringstream() << std::ifstream(PathOf(name)).rdbuf()).str();
  }

  std::string Write(std::string_view name, std::string_view text) const {
    std::ofstream(PathOf(name)) << text;
    return PathOf(name);
  }

  void InitAndStart() {
    ASSERT_THAT(InitAccessFiles(folder_.path(), {}), IsOk());
    owner_ = {.token = std::string(absl::StripAsciiWhitespace(Read("client.token"))),
              .authority = Read("tls/cert.pem")};
    ASSERT_THAT(Start(owner_), IsOk());
  }

  void Reload() {
    server_->ReloadAccess();
    server_->ReloadAccess();
  }

  absl::Status TryAs(const Caller& caller) const {
    return TestClient(server_->address(), caller).Try(SampleNormals("count: 1"));
  }

  absl::Status StartSecondServer() const {
    const TemporaryFolder other;
    ServerOptions options = options_;
    options.state = other.path();
    options.listen = server_->address();
    return Server::Start(options, OpenBackend({.choice = BackendChoice::kCpu}).value()).status();
  }

  Caller owner_;
};

TEST_F(AccessTest, InitTurnsOnTlsAndTokens) {
  InitAndStart();
  EXPECT_EQ(Info().tenant(), "default");
  EXPECT_TRUE(absl::IsUnavailable(TryAs({.token = owner_.token})));
  EXPECT_THAT(TryAs({.token = "variate_0", .authority = owner_.authority}),
              FailsWith("UNAUTHENTICATED", "does not know"));
  EXPECT_THAT(Read("tokens"), Not(HasSubstr(owner_.token)));
  for (const char* secret : {"tls/key.pem", "client.token"}) {
    EXPECT_EQ(fs::status(PathOf(secret)).permissions(), static_cast<fs::perms>(0600));
  }
  EXPECT_THAT(InitAccessFiles(folder_.path(), {}), FailsWith("ALREADY_EXISTS", "cert.pem"));
}

TEST_F(AccessTest, EveryMethodDemandsAToken) {
  InitAndStart();
  const TestClient stranger(server_->address(), {.authority = owner_.authority});
  for (const auto* request :
       {v1::SampleRequest::descriptor(), v1::ReduceRequest::descriptor(),
        v1::GetStreamRequest::descriptor(), v1::ListJobsRequest::descriptor()}) {
    const google::protobuf::ServiceDescriptor& service = *request->file()->service(0);
    for (int i = 0; i < service.method_count(); ++i) {
      const auto* empty = google::protobuf::MessageFactory::generated_factory()->GetPrototype(
          service.method(i)->input_type());
      EXPECT_THAT(stranger.Try(*empty), FailsWith("UNAUTHENTICATED", "Bearer"))
          << service.method(i)->name();
    }
  }
  EXPECT_TRUE(stranger.IsServing().value());
}

TEST_F(AccessTest, TenantsSeeNeitherEachOthersStreamsNorJobs) {
  InitAndStart();
  const std::string token = AddToken(folder_.path(), "team-b").value();
  Reload();
  const TestClient other(server_->address(), {.token = token, .authority = owner_.authority});
  const auto create = Text<v1::CreateStreamRequest>("id: 'a' seed: 7");
  ASSERT_THAT(client().Try(create), IsOk());
  const auto running = client().Start(SumNormals("count: 1000000000000000"));
  ASSERT_TRUE(running->ReadBytes());

  EXPECT_THAT(other.Try(Text<v1::GetStreamRequest>("id: 'a'")), FailsWith("STREAM_NOT_FOUND", "a"));
  EXPECT_EQ(other.Call<v1::ListStreamsResponse>(v1::ListStreamsRequest()).value().streams_size(),
            0);
  EXPECT_EQ(other.Call<v1::ListJobsResponse>(v1::ListJobsRequest()).value().jobs_size(), 0);
  EXPECT_THAT(other.Try(Text<v1::CancelJobRequest>(absl::StrCat("id: ", Jobs().jobs(0).id()))),
              FailsWith("JOB_NOT_FOUND", "job"));
  EXPECT_THAT(other.Try(create), IsOk());
  EXPECT_THAT(other.Try(SampleNormals("origin { stream { id: 'a' } } count: 5")), IsOk());
  EXPECT_EQ(OffsetOf("a"), 0);
}

TEST_F(AccessTest, ARevokedTokenEndsItsOpenCallAndIsNeverLogged) {
  InitAndStart();
  SetLogLevel(LogLevel::kDebug);
  testing::internal::CaptureStderr();
  const auto call = client().Open(TestClient::PathOf(*v1::DrawRequest::descriptor()));
  Write("tokens", "default " + owner_.token);
  Reload();
  call->Write("");
  EXPECT_TRUE(call->ReadBytes()) << "a faulty file keeps the old tokens";
  Write("tokens", "# nobody\n");
  Reload();
  call->Write("");
  EXPECT_THAT(call->Finish(), FailsWith("UNAUTHENTICATED", "does not know"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              AllOf(HasSubstr("tokens:1: the SHA-256"), HasSubstr("UNAUTHENTICATED"),
                    Not(HasSubstr(owner_.token))));
}

TEST_F(AccessTest, AClientCertificateNamesItsTenant) {
  const std::vector<std::string> hosts = {"127.0.0.1"};
  const Identity server = MakeIdentity("server", hosts).value();
  const Identity known = MakeIdentity("team-c", hosts).value();
  const Identity unknown = MakeIdentity("team-c", hosts).value();
  options_.access = {.certificate = Write("cert", server.certificate),
                     .private_key = Write("key", server.private_key),
                     .client_ca = Write("ca", known.certificate),
                     .tokens = ""};
  ASSERT_THAT(Start({"", server.certificate, known.certificate, known.private_key}), IsOk());
  EXPECT_EQ(Info().tenant(), "team-c");
  EXPECT_TRUE(absl::IsUnavailable(TryAs({.authority = server.certificate})));
  EXPECT_TRUE(absl::IsUnavailable(
      TryAs({"", server.certificate, unknown.certificate, unknown.private_key})));

  Write("key", known.private_key);
  EXPECT_THAT(Start(), FailsWith("INVALID_ARGUMENT", "the certificate's key"));
}

TEST_F(AccessTest, ARenewedCertificateIsTakenUpWithoutARestart) {
  InitAndStart();
  const Identity renewed = MakeIdentity("variate", std::vector<std::string>{"127.0.0.1"}).value();
  Write("tls/key.pem", renewed.private_key);
  Write("tls/cert.pem", renewed.certificate);
  Reload();
  EXPECT_THAT(TryAs({.token = owner_.token, .authority = renewed.certificate}), IsOk());
}

TEST_F(AccessTest, AnAddressThatOthersCanReachNeedsTlsAndAuthentication) {
  options_.listen = "0.0.0.0:0";
  EXPECT_THAT(Start(), FailsWith("FAILED_PRECONDITION", "--insecure"));
  Write("tokens", "");
  EXPECT_THAT(Start(), FailsWith("FAILED_PRECONDITION", "--insecure"));
  fs::remove(PathOf("tokens"));
  ASSERT_THAT(InitAccessFiles(folder_.path(), {}), IsOk());
  fs::remove(PathOf("tokens"));
  EXPECT_THAT(Start(), FailsWith("FAILED_PRECONDITION", "--insecure"));
}

TEST_F(AccessTest, ASocketIsPrivateAndNotTakenFromARunningServer) {
  options_.listen = "unix:" + PathOf("socket");
  ASSERT_THAT(Start(), IsOk());
  EXPECT_EQ(fs::status(PathOf("socket")).permissions(), static_cast<fs::perms>(0600));
  EXPECT_THAT(StartSecondServer(), FailsWith("FAILED_PRECONDITION", "another server"));
  EXPECT_THAT(TryAs({}), IsOk());
}

TEST_F(AccessTest, APortIsNotShared) {
  ASSERT_THAT(Start(), IsOk());
  EXPECT_THAT(StartSecondServer(), FailsWith("FAILED_PRECONDITION", "cannot listen"));
}

TEST_F(AccessTest, TheTokensFileIsReadAsEditorsSaveIt) {
  // The SHA-256 of "abc", from FIPS 180-2.
  const std::string hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  for (const std::string& text :
       {"x " + hash, "\xef\xbb\xbfx " + hash + "\r\n", "# note\r\rx " + hash + "\r",
        "\n# note\n  x\t" + absl::AsciiStrToUpper(hash) + "  # laptop\n\n"}) {
    const auto tokens = TokenFile::Open(Write("tokens", text)).value();
    EXPECT_EQ(tokens->TenantOf("abc"), "x");
    EXPECT_EQ(tokens->TenantOf("abd"), std::nullopt);
  }
  for (const std::string& line : {hash, "x " + hash.substr(2), "x/y " + hash, "y " + hash}) {
    EXPECT_THAT(TokenFile::Open(Write("tokens", absl::StrCat("x ", hash, "\r\n", line))),
                FailsWith("INVALID_ARGUMENT", "tokens:2: "));
  }
  EXPECT_THAT(TokenFile::Open(PathOf("absent")), FailsWith("NOT_FOUND", "absent"));
  EXPECT_FALSE(TokenFile::Open(folder_.path()).ok());
}

TEST_F(AccessTest, AHalfWrittenTokensFileIsNotTakenUp) {
  const NewToken token = MakeToken("x").value();
  const auto tokens = TokenFile::Open(Write("tokens", token.line)).value();
  Write("tokens", "");
  EXPECT_FALSE(tokens->Reload().value());
  EXPECT_EQ(tokens->TenantOf(token.secret), "x");
  EXPECT_TRUE(tokens->Reload().value());
  EXPECT_EQ(tokens->TenantOf(token.secret), std::nullopt);
}

TEST(ListenAddressTest, KnowsWhatIsLocalAndWhatIsMalformed) {
  const auto parse = [](const char* text) { return ListenAddress::Parse("--listen", text); };
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:0", "localhost:1", "[::1]:1", "unix:s"}) {
    EXPECT_TRUE(parse(text).value().IsLocal()) << text;
  }
  for (const char* text : {"0.0.0.0:1", "[::]:1", "127.0.0.1.example:1", "unix-abstract:1"}) {
    EXPECT_FALSE(parse(text).value().IsLocal()) << text;
  }
  for (const char* text :
       {"", "50051", ":1", "::1:1", "host:", "host:65536", "unix:", "unix:a%41"}) {
    EXPECT_THAT(parse(text), FailsWith("INVALID_ARGUMENT", "--listen = ")) << text;
  }
}

}  // namespace
}  // namespace variate::server
