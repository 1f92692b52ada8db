// Puts parameters that outgrow a message into arrays on the server.
#ifndef VARIATE_CLIENT_CPP_UPLOADS_H_
#define VARIATE_CLIENT_CPP_UPLOADS_H_

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "variate/client/client.h"

namespace variate::client {

// A source is uploaded once, and its arrays stay until the next upload after its last copy is gone.
// Thread-safe.
class Uploads {
 public:
  // The same source with its numbers on the server, or the error.
  Source Of(Client& client, const Source& source, const CallOptions& options);

  void DeleteAll(Client& client);

 private:
  struct Upload {
    v1::Source message;
    std::vector<Array> arrays;
  };

  static absl::Status Make(Client& client, Upload& upload, const CallOptions& options);
  static void Delete(Client& client, const Upload& upload);

  std::mutex mutex_;
  std::map<std::weak_ptr<const void>, Upload, std::owner_less<>> uploads_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_UPLOADS_H_
