find_package(OpenSSL 3 REQUIRED)

add_library(variate_auth STATIC access_files.cc certificate.cc listen_address.cc tokens.cc)
target_link_libraries(variate_auth PUBLIC variate_errors absl::absl_check OpenSSL::Crypto PRIVATE OpenSSL::SSL)
