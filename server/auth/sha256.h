// The hash of tokens and of requests.
#ifndef VARIATE_SERVER_AUTH_SHA256_H_
#define VARIATE_SERVER_AUTH_SHA256_H_

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <string_view>

#include "absl/log/absl_check.h"

namespace variate::server {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

inline Digest Sha256(std::string_view bytes) {
  // Looking the algorithm up takes longer than hashing a request.
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Digest digest{};
  ABSL_CHECK(EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, kAlgorithm, nullptr));
  return digest;
}

}  // namespace variate::server

#endif  // VARIATE_SERVER_AUTH_SHA256_H_
