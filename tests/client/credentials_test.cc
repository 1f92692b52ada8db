// None of these tests opens a connection.
#include "client/cpp/credentials.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/end_to_end/workspace.h"

namespace variate::client {
namespace {

using ::testing::HasSubstr;

TEST(Credentials, APlaintextTokenStaysOnThisHost) {
  for (const char* server : {"127.0.0.1:1", "127.9.8.7:1", "localhost:1", "[::1]:1", "unix:/a:b"}) {
    EXPECT_TRUE(LoadCredentials({.server = server, .token = "t"}).ok()) << server;
  }
  for (const char* server :
       {"gpu.example:1", "192.0.2.1:1", "127.0.0.1.example:1", "localhost.example:1", "[::]:1",
        "localhost:1@gpu.example", "ipv4:192.0.2.1:1,127.0.0.1:1", "dns://192.0.2.1/localhost:1"}) {
    EXPECT_THAT(LoadCredentials({.server = server, .token = "t"}).status().message(),
                HasSubstr("in plaintext"))
        << server;
    EXPECT_TRUE(LoadCredentials({.server = server, .tls = true, .token = "t"}).ok()) << server;
    EXPECT_TRUE(LoadCredentials({.server = server}).ok()) << server;
  }
}

TEST(Credentials, ATokenFileHoldsOneWord) {
  const testing::Workspace workspace;
  const auto load = [&](const std::string& contents) {
    workspace.Write("token", contents);
    return LoadCredentials({.token_file = workspace.PathOf("token")});
  };
  for (const char* contents : {"secret", "secret\n", "\xEF\xBB\xBF secret\r\n\r\n"}) {
    EXPECT_EQ(load(contents).value().token, "secret");
  }
  for (const std::string& contents :
       {std::string("\n"), std::string("secret\r\nx-tenant: other"), std::string("secret\0", 7),
        "secret" + std::string(5000, 'x')}) {
    const absl::Status status = load(contents).status();
    EXPECT_THAT(status.message(), HasSubstr("must be one word"));
    EXPECT_THAT(status.message(), ::testing::Not(HasSubstr("secret")));
  }
}

TEST(Credentials, AnUnusableFileIsNamed) {
  const testing::Workspace workspace;
  workspace.Write("empty.pem", "");
  const auto error = [](const ClientOptions& options) {
    return std::string(LoadCredentials(options).status().message());
  };
  // An empty authority would otherwise mean the system's.
  EXPECT_THAT(error({.tls_ca_file = workspace.PathOf("empty.pem")}), HasSubstr("not a PEM file"));
  EXPECT_THAT(error({.token_file = workspace.PathOf("")}), HasSubstr("Is a directory"));
  EXPECT_THAT(error({.token_file = "/dev/zero"}), HasSubstr("too large"));
}

}  // namespace
}  // namespace variate::client
