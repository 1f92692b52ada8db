// Matchers for a status, or for a value that may be one.
#ifndef VARIATE_TESTS_SERVER_STATUS_MATCHERS_H_
#define VARIATE_TESTS_SERVER_STATUS_MATCHERS_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/status/statusor.h"
#include "server/errors.h"

namespace variate::server {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER(IsOk, "") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).ok();
}

// An error with this reason, whose message holds `text`.
MATCHER_P2(FailsWith, reason, text, "") {
  const absl::Status& status = StatusOf(arg);
  *result_listener << status;
  return ReasonOf(status) == reason && status.message().find(text) != std::string::npos;
}

}  // namespace variate::server

#endif  // VARIATE_TESTS_SERVER_STATUS_MATCHERS_H_
