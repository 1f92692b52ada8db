#include "tests/end_to_end/postgres.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "absl/strings/str_cat.h"

namespace variate::testing {
namespace {

// PostgreSQL refuses to run as root.
std::string Exec() {
  return getuid() == 0 ? "chown 65534 . && exec setpriv --reuid 65534 --regid 65534 --clear-groups "
                         "--pdeathsig KILL "
                       : "exec ";
}

std::string OutputOf(const Outcome& outcome) {
  if (outcome.status != 0) throw std::runtime_error("PostgreSQL: " + outcome.err);
  return outcome.out;
}

}  // namespace

bool Postgres::IsAvailable() { return std::getenv("VARIATE_TEST_POSTGRES") != nullptr; }

Postgres::Postgres() {
  workspace_.environment["BIN"] = std::getenv("VARIATE_TEST_POSTGRES");
  OutputOf(workspace_.Run(Exec() + "$BIN/initdb --no-sync --no-locale -A trust -U postgres data"));
  Start();
}

void Postgres::Start(const std::string& flags) {
  process_ = std::make_unique<Process>(
      workspace_, absl::StrCat(Exec(), "$BIN/postgres -D data -h '' -k $PWD -p 25433 ", flags));
  const auto settled = [&] {
    return process_->HasEnded() || workspace_.Run("$BIN/pg_isready -h $PWD -p 25433").status == 0;
  };
  if (!Eventually(settled) || process_->HasEnded()) {
    throw std::runtime_error("PostgreSQL did not start: " + process_->Stop(SIGQUIT).err);
  }
}

void Postgres::Crash() { process_->Stop(SIGQUIT); }

std::string Postgres::NewUrl() {
  const std::string schema = absl::StrCat("test", ++schemas_);
  std::string url =
      absl::StrCat("postgresql:///postgres?user=postgres&port=25433&host=", workspace_.PathOf(""),
                   "&options=-csearch_path%3D", schema);
  Run(url, "CREATE SCHEMA " + schema);
  return url;
}

std::string Postgres::Run(const std::string& url, const std::string& sql) {
  workspace_.environment["URL"] = url;
  workspace_.environment["SQL"] = sql;
  return OutputOf(workspace_.Run(R"($BIN/psql -XAt -d "$URL" -c "$SQL")"));
}

}  // namespace variate::testing
