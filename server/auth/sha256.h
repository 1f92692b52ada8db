// The hash of tokens and of requests.
#ifndef VARIATE_SERVER_AUTH_SHA256_H_
#define VARIATE_SERVER_AUTH_SHA256_H_

#include <openssl/sha.h>

#include <array>
#include <string_view>

namespace variate::server {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

inline Digest Sha256(std::string_view bytes) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return digest;
}

}  // namespace variate::server

#endif  // VARIATE_SERVER_AUTH_SHA256_H_
