#include "server/auth/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/errors.h"

namespace variate::server {
namespace {

constexpr int kValidDays = 3650;
constexpr int kSerialBits = 127;

template <auto kFree, typename T>
std::unique_ptr<T, decltype(kFree)> Own(T* object) {
  return {object, kFree};
}

absl::StatusOr<std::string> AlternativeNames(std::span<const std::string> hosts) {
  std::vector<std::string> names;
  for (const std::string& host : hosts) {
    const auto in_name = [](char c) {
      return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || c == '*';
    };
    if (Own<ASN1_OCTET_STRING_free>(a2i_IPADDRESS(host.c_str()))) {
      names.push_back("IP:" + host);
    } else if (!host.empty() && std::ranges::all_of(host, in_name)) {
      names.push_back("DNS:" + host);
    } else {
      return NotAllowed("host", Quoted(host), "be a DNS name or an IP address, without a port");
    }
  }
  return absl::StrJoin(names, ",");
}

bool AddExtension(X509* certificate, int nid, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, certificate, certificate, nullptr, nullptr, 0);
  const auto extension =
      Own<X509_EXTENSION_free>(X509V3_EXT_conf_nid(nullptr, &context, nid, value.c_str()));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

bool SetSerial(X509* certificate) {
  const auto serial = Own<BN_free>(BN_new());
  return serial && BN_rand(serial.get(), kSerialBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
         BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr;
}

bool SetNames(X509* certificate, const std::string& common_name) {
  const auto name = Own<X509_NAME_free>(X509_NAME_new());
  const auto* text = reinterpret_cast<const unsigned char*>(common_name.c_str());
  return name &&
         X509_NAME_add_entry_by_NID(name.get(), NID_commonName, MBSTRING_UTF8, text, -1, -1, 0) ==
             1 &&
         X509_set_subject_name(certificate, name.get()) == 1 &&
         X509_set_issuer_name(certificate, name.get()) == 1;
}

// From yesterday, for clients whose clocks are behind.
bool SetValidity(X509* certificate) {
  return X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) != nullptr &&
         X509_time_adj_ex(X509_getm_notAfter(certificate), kValidDays, 0, nullptr) != nullptr;
}

std::string TextOf(BIO* memory) {
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(memory, &data));
  return {data, size};
}

std::string TakeError() {
  std::array<char, 256> text{};
  ERR_error_string_n(ERR_get_error(), text.data(), text.size());
  ERR_clear_error();
  return text.data();
}

}  // namespace

absl::StatusOr<Identity> MakeIdentity(const std::string& common_name,
                                      std::span<const std::string> hosts) {
  ABSL_ASSIGN_OR_RETURN(const std::string alternative_names, AlternativeNames(hosts));
  const auto key = Own<EVP_PKEY_free>(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const auto certificate = Own<X509_free>(X509_new());
  const auto certificate_pem = Own<BIO_free>(BIO_new(BIO_s_mem()));
  const auto key_pem = Own<BIO_free>(BIO_new(BIO_s_mem()));
  X509* x509 = certificate.get();
  const bool made =
      key && certificate && certificate_pem && key_pem &&
      X509_set_version(x509, X509_VERSION_3) == 1 && SetSerial(x509) &&
      SetNames(x509, common_name) && SetValidity(x509) && X509_set_pubkey(x509, key.get()) == 1 &&
      AddExtension(x509, NID_basic_constraints, "critical,CA:FALSE") &&
      AddExtension(x509, NID_subject_key_identifier, "hash") &&
      AddExtension(x509, NID_subject_alt_name, alternative_names) &&
      X509_sign(x509, key.get(), EVP_sha256()) > 0 &&
      PEM_write_bio_X509(certificate_pem.get(), x509) == 1 &&
      PEM_write_bio_PrivateKey(key_pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) ==
          1;
  if (!made) return absl::InternalError("cannot make a certificate: " + TakeError());
  return Identity{TextOf(certificate_pem.get()), TextOf(key_pem.get())};
}

absl::Status CheckTlsFiles(const std::string& certificate, const std::string& private_key,
                           const std::string& client_ca) {
  const auto refuse = [](const std::string& path, std::string_view what) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " must be ", what, " in PEM (", TakeError(), ")"));
  };
  const auto context = Own<SSL_CTX_free>(SSL_CTX_new(TLS_server_method()));
  if (!context) return absl::InternalError("cannot set up TLS: " + TakeError());
  // OpenSSL would ask for a passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) != 1) {
    return refuse(certificate, "a certificate chain");
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), private_key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return refuse(private_key, "the certificate's key, unencrypted and");
  }
  if (!client_ca.empty() && SSL_CTX_load_verify_file(context.get(), client_ca.c_str()) != 1) {
    return refuse(client_ca, "one or more certificates");
  }
  return absl::OkStatus();
}

}  // namespace variate::server
