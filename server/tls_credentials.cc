#include "server/tls_credentials.h"

#include <fstream>
#include <sstream>
#include <vector>

#include "absl/status/status_macros.h"
#include "server/auth/certificate.h"

namespace variate::server {
namespace {

namespace tls = grpc::experimental;

// Empty for a file that cannot be read, which `CheckTlsFiles` then names.
std::string TextOf(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

}  // namespace

absl::StatusOr<std::unique_ptr<TlsCredentials>> TlsCredentials::Open(AccessFiles files) {
  std::unique_ptr<TlsCredentials> credentials(new TlsCredentials(std::move(files)));
  ABSL_RETURN_IF_ERROR(credentials->Adopt(credentials->Read()));
  return credentials;
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TlsCredentials::ForServer() const {
  ABSL_ASSIGN_OR_RETURN(auto options, tls::TlsServerCredentialsOptions::Create(provider_));
  if (!files_.client_ca.empty()) {
    options.set_root_certificate_provider(provider_);
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(options);
}

absl::StatusOr<bool> TlsCredentials::Reload() {
  const Texts texts = Read();
  if (texts != std::exchange(last_read_, texts) || texts == last_tried_) return false;
  ABSL_RETURN_IF_ERROR(Adopt(texts));
  return true;
}

TlsCredentials::Texts TlsCredentials::Read() const {
  return {TextOf(files_.certificate), TextOf(files_.private_key), TextOf(files_.client_ca)};
}

absl::Status TlsCredentials::Adopt(const Texts& texts) {
  last_tried_ = texts;
  ABSL_RETURN_IF_ERROR(CheckTlsFiles(files_.certificate, files_.private_key, files_.client_ca));
  if (Read() != texts) return absl::AbortedError("the TLS files changed while they were checked");
  if (!files_.client_ca.empty()) {
    ABSL_RETURN_IF_ERROR(provider_->UpdateRoot(texts.client_ca));
  }
  return provider_->UpdateIdentityKeyCertPair(
      std::vector<tls::IdentityKeyOrSignerCertPair>{{texts.private_key, texts.certificate}});
}

}  // namespace variate::server
