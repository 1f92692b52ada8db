// A real PostgreSQL for a test.
#ifndef VARIATE_TESTS_END_TO_END_POSTGRES_H_
#define VARIATE_TESTS_END_TO_END_POSTGRES_H_

#include <memory>
#include <string>

#include "tests/end_to_end/workspace.h"

namespace variate::testing {

// It listens on a unix socket in a folder of its own.
class Postgres {
 public:
  // Whether VARIATE_TEST_POSTGRES names the folder of PostgreSQL's programs.
  static bool IsAvailable();
  static constexpr char kUnavailable[] = "VARIATE_TEST_POSTGRES is not set";

  Postgres();
  ~Postgres() { Crash(); }

  // Waits until it takes connections. `flags` are those of `postgres`.
  void Start(const std::string& flags = "");
  // Stops it with no checkpoint, so that it must recover from its log.
  void Crash();

  // The URL of a new, empty schema.
  std::string NewUrl();
  // The output of `sql`, which must succeed.
  std::string Run(const std::string& url, const std::string& sql);

 private:
  Workspace workspace_;
  std::unique_ptr<Process> process_;
  int schemas_ = 0;
};

}  // namespace variate::testing

#endif  // VARIATE_TESTS_END_TO_END_POSTGRES_H_
