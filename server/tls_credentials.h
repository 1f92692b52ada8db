// The server's TLS identity, which follows its files.
#ifndef VARIATE_SERVER_TLS_CREDENTIALS_H_
#define VARIATE_SERVER_TLS_CREDENTIALS_H_

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "server/auth/access_files.h"

namespace variate::server {

// gRPC's own watcher takes up files that are half written, and aborts the process on an empty one.
// One thread calls the methods.
class TlsCredentials {
 public:
  static absl::StatusOr<std::unique_ptr<TlsCredentials>> Open(AccessFiles files);

  absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ForServer() const;

  // Takes up files that have changed and then stood still since the previous call, and says whether
  // it did. After an error the earlier ones stay in use.
  absl::StatusOr<bool> Reload();

 private:
  struct Texts {
    std::string certificate;
    std::string private_key;
    std::string client_ca;

    friend bool operator==(const Texts&, const Texts&) = default;
  };

  explicit TlsCredentials(AccessFiles files) : files_(std::move(files)) {}

  Texts Read() const;
  absl::Status Adopt(const Texts& texts);

  const AccessFiles files_;
  const std::shared_ptr<grpc::experimental::InMemoryCertificateProvider> provider_ =
      std::make_shared<grpc::experimental::InMemoryCertificateProvider>();
  Texts last_read_;
  Texts last_tried_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_TLS_CREDENTIALS_H_
