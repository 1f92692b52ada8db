// TLS, tokens and tenants, between the real programs.
#include <csignal>

#include "tests/end_to_end/server.h"

namespace variate::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Access : public ::testing::Test {
 protected:
  Access() {
    EXPECT_EQ(Run("variate-server init --state .state; variate-server init --state other").status,
              0);
    workspace_.environment = {{"VARIATE_TLS_CA", ".state/tls/cert.pem"},
                              {"VARIATE_TOKEN_FILE", ".state/client.token"}};
  }

  Outcome Run(const std::string& command) const { return workspace_.Run(command); }

  Workspace workspace_;
};

TEST_F(Access, TlsAndATokenGiveTheSameBits) {
  const Server server(workspace_);
  client::Client client = server.Connect({.tls_ca_file = workspace_.PathOf(".state/tls/cert.pem"),
                                          .token = workspace_.Read(".state/client.token")});
  for (const size_t count : {10, 1'000'000}) {
    std::vector<uint64_t> values(count);
    Must(client.Draw(client::Distribution("bits"), client::FromSeed(1), values));
    EXPECT_TRUE(values == ExpectedBits({.seed = 1}, count));
  }
  EXPECT_EQ(Run("variate info").status, 0);
  EXPECT_EQ(Run("VARIATE_TOKEN=$(cat $VARIATE_TOKEN_FILE) VARIATE_TOKEN_FILE= variate info").status,
            0);
}

TEST_F(Access, EachMistakeIsNamedAndNoTokenIsShown) {
  Server server(workspace_);
  EXPECT_THAT(Run("VARIATE_TOKEN_FILE= variate info"), FailsWith("UNAUTHENTICATED"));
  EXPECT_THAT(Run("VARIATE_TLS_CA= variate info"), FailsWith("in plaintext"));
  EXPECT_THAT(Run("variate info --tls-ca other/tls/cert.pem"), FailsWith("over TLS"));
  EXPECT_THAT(Run("variate info --tls-ca absent.pem"), FailsWith("absent.pem: No such file"));
  EXPECT_THAT(Run("variate info --token secret"), FailsWith("--token"));
  const Outcome wrong = Run("variate info --token-file other/client.token");
  EXPECT_THAT(wrong, FailsWith("UNAUTHENTICATED"));
  const std::string token = workspace_.Read("other/client.token").substr(0, 24);
  EXPECT_THAT(wrong.err + server.Stop(SIGTERM).err, Not(HasSubstr(token)));
}

TEST_F(Access, TenantsSeeOnlyTheirOwnStreamsAndJobs) {
  const Server server(workspace_);
  ASSERT_EQ(Run("variate stream create s --seed 1").status, 0);
  const Process job(workspace_, "exec variate reduce normal --stream s --count 1e15");
  ASSERT_TRUE(Eventually([&] { return Run("variate jobs list | grep reduce").status == 0; }));

  // The running server takes up the new token.
  ASSERT_EQ(Run("variate-server token --state .state guest > guest.token").status, 0);
  const std::string guest = "variate --token-file guest.token ";
  ASSERT_TRUE(Eventually([&] { return Run(guest + "info | grep 'tenant *guest'").status == 0; }));
  EXPECT_THAT(Run(guest + "stream get s"), FailsWith("NOT_FOUND"));
  EXPECT_THAT(Run(guest + "sample normal --stream s"), FailsWith("NOT_FOUND"));
  EXPECT_EQ(Run(guest + "stream list --json").out, "{\"streams\":[\n]}\n");
  EXPECT_EQ(Run(guest + "jobs list --json").out, "{\"jobs\":[]}\n");
  EXPECT_THAT(Run(guest + "jobs cancel $(variate jobs list | awk 'NR == 2 {print $1}')"),
              FailsWith("NOT_FOUND"));
  EXPECT_EQ(Run(guest + "stream create s --seed 2").status, 0);
  EXPECT_THAT(Run("variate stream get s --json").out, HasSubstr(R"("seed":"1")"));
}

TEST_F(Access, ARenewalTakesEffectOnlyOnceItIsWhole) {
  Server server(workspace_);
  ASSERT_EQ(Run("cp .state/tls/cert.pem old.pem").status, 0);
  for (const std::string step : {": >", "cp other/tls/cert.pem"}) {
    ASSERT_EQ(Run(step + " .state/tls/cert.pem; sleep 1.6").status, 0);
    EXPECT_EQ(Run("variate info --tls-ca old.pem").status, 0) << step;
  }
  ASSERT_EQ(Run("cp other/tls/key.pem .state/tls").status, 0);
  EXPECT_TRUE(Eventually([&] { return Run("variate info").status == 0; }));
  EXPECT_THAT(server.Stop(SIGTERM).err, HasSubstr("tls_kept"));
}

TEST_F(Access, ATokenFromElsewhereIsAddedAsSha256sumPrintsIt) {
  ASSERT_EQ(Run("echo guest $(printf %s long-secret | sha256sum) >> .state/tokens").status, 0);
  const Server server(workspace_);
  EXPECT_THAT(Run("VARIATE_TOKEN=long-secret VARIATE_TOKEN_FILE= variate info").out,
              HasSubstr("guest"));
}

TEST_F(Access, NoAccessOptionIsIgnored) {
  for (const std::string option : {"--tokens", "--tls-client-ca", "--tls-cert", "--tls-key"}) {
    EXPECT_THAT(Run("timeout 5 variate-server --state new --listen unix:s --metrics-listen off " +
                    option + " ''"),
                FailsWith("must name a file"));
  }
  EXPECT_THAT(Run("variate-server --tokens mine token --state .state guest"),
              FailsWith("--tokens"));
}

TEST_F(Access, MutualTlsAdmitsOnlyATrustedCertificate) {
  const Server server(workspace_, {.flags = "--tls-client-ca other/tls/cert.pem"});
  EXPECT_EQ(Run("variate info --tls-cert other/tls/cert.pem --tls-key other/tls/key.pem").status,
            0);
  EXPECT_THAT(Run("variate info"), FailsWith("over TLS"));
  EXPECT_THAT(Run("variate info --tls-cert .state/tls/cert.pem --tls-key .state/tls/key.pem"),
              FailsWith("over TLS"));
  EXPECT_THAT(Run("variate info --tls-cert other/tls/cert.pem"), FailsWith("and its key"));
}

}  // namespace
}  // namespace variate::testing
