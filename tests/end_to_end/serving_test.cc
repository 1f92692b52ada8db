// What a container asks of the server: a safe first start, probes, and finding it by name.
#include <csignal>

#include "absl/strings/str_cat.h"
#include "grpcpp/create_channel.h"
#include "tests/end_to_end/server.h"
#include "variate/v1/server.grpc.pb.h"

namespace variate::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Serving, TheFirstStartMakesItsOwnCertificateAndTokenAndKeepsThem) {
  Workspace workspace;
  Server server(workspace, {.backend = "cpu", .flags = "--init"});
  const std::string token = workspace.Read(".state/client.token");
  const Outcome first = server.Stop(SIGTERM);
  EXPECT_THAT(first.out, HasSubstr("--tls-ca cert.pem --token-file client.token"));
  EXPECT_THAT(first.out + first.err, Not(HasSubstr(token.substr(0, token.find('\n')))));

  server.Start();
  EXPECT_EQ(workspace.Read(".state/client.token"), token);
  EXPECT_THAT(workspace.Run("variate info"), FailsWith("in plaintext"));
  EXPECT_THAT(workspace.Run("variate info --tls-ca .state/tls/cert.pem"), FailsWith("token"));

  // The home is reached by its address, and its certificate checked against the name.
  for (const std::string& name : {absl::StrCat("dns:///localhost:", server.port()),
                                  absl::StrCat("ipv4:", server.address(), ",", server.address())}) {
    workspace.environment["VARIATE_SERVER"] = name;
    const Outcome arrays = workspace.Run(
        "variate array list --retry-for 0 --tls-ca .state/tls/cert.pem --token-file "
        ".state/client.token");
    EXPECT_EQ(arrays.status, 0) << arrays;
  }
}

TEST(Serving, ProbesNeedNoTlsAndFailWhileTheServerDrains) {
  Workspace workspace;
  Server server(workspace, {.backend = "cpu", .flags = "--health-listen unix:health"});
  const auto probe = [&] { return workspace.Run("variate-server probe unix:health"); };
  EXPECT_EQ(probe().status, 0);
  EXPECT_THAT(workspace.Run("variate info --server unix:health"), FailsWith(""));

  Process job(workspace, "exec variate reduce normal --seed 1 --count 1e15 --stat mean");
  client::Client client = server.Connect();
  ASSERT_TRUE(Eventually([&] { return !Must(client.ListJobs()).empty(); }));
  kill(server.pid(), SIGTERM);
  EXPECT_TRUE(Eventually([&] { return probe().err.find("not serving") != std::string::npos; }));
  server.Stop(SIGKILL);
  EXPECT_THAT(probe(), FailsWith("no server answers"));
}

TEST(Serving, AClientThatBeganUnderOtherValuesIsSentElsewhere) {
  Workspace workspace;
  const Server server(workspace, {.backend = "cpu"});
  const auto stub = v1::ServerService::NewStub(
      grpc::CreateChannel(server.address(), grpc::InsecureChannelCredentials()));
  const auto ask = [&](uint32_t version) {
    grpc::ClientContext context;
    context.AddMetadata("variate-values-version", absl::StrCat(version));
    v1::GetServerInfoResponse response;
    return stub->GetServerInfo(&context, {}, &response);
  };
  EXPECT_TRUE(ask(kValuesVersion).ok());
  EXPECT_EQ(ask(kValuesVersion + 1).error_code(), grpc::StatusCode::UNAVAILABLE);
  EXPECT_THAT(ask(kValuesVersion + 1).error_message(), HasSubstr("values_version"));
}

}  // namespace
}  // namespace variate::testing
