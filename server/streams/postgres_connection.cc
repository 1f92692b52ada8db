#include "server/streams/postgres_connection.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/errors.h"

namespace variate::server {
namespace {

// From the catalogue `pg_type`.
constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kByteaArray = 1001;
constexpr Oid kBigintArray = 1016;

// An array begins with its rank, whether it has nulls, its elements' type, its size and its first
// index.
constexpr size_t kArraySizeOffset = 12;

constexpr int kBinary = 1;
constexpr int kSilenceMilliseconds = 15'000;

// A replica that hangs loses its locks before the others give up waiting for them. Every query is
// meant to walk an index, and its one plan may be made while the tables are empty. Only a warning
// tells of a commit that reached no standby.
constexpr char kSettings[] = R"sql(
  SELECT set_config('synchronous_commit', 'on', true),
         set_config('client_min_messages', 'warning', true),
         set_config('idle_in_transaction_session_timeout', '5s', true),
         set_config('lock_timeout', '10s', true), set_config('jit', 'off', true),
         set_config('plan_cache_mode', 'force_generic_plan', true),
         set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
         set_config('enable_sort', 'off', true),
         CASE WHEN current_setting('transaction_timeout', true) IS NOT NULL
              THEN set_config('transaction_timeout', '30s', true) END
)sql";

std::string Word(uint32_t number) {
  const uint32_t big = htobe32(number);
  return {reinterpret_cast<const char*>(&big), sizeof(big)};
}

absl::Status FailureOf(std::string_view cause, std::string_view sql_state = {}) {
  const std::string message =
      absl::StrCat("the stream store in PostgreSQL failed: ", absl::StripAsciiWhitespace(cause));
  if (sql_state == "53100") return WithReason(absl::ResourceExhaustedError(message), "STORE_FULL");
  if (sql_state == "XX001" || sql_state == "XX002") {
    return WithReason(absl::DataLossError(message), "STORE_DAMAGED");
  }
  return WithReason(absl::UnavailableError(message), "STORE_FAILED");
}

std::string_view OrEmpty(const char* text) { return text == nullptr ? "" : text; }

absl::Status FailureOf(const PGresult* result) {
  const std::string_view brief = OrEmpty(PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
  return FailureOf(brief.empty() ? PQresultErrorMessage(result) : brief,
                   OrEmpty(PQresultErrorField(result, PG_DIAG_SQLSTATE)));
}

bool IsLocal(std::string_view host) {
  return host.empty() || host.starts_with('/') || host == "localhost" || host == "127.0.0.1" ||
         host == "::1";
}

// Left to itself libpq would send the seeds and the password to whoever answers. Empty means its
// own choice.
absl::StatusOr<const char*> DefaultSslMode(const std::string& url) {
  // libpq's message would quote the password.
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!options) {
    return absl::InvalidArgumentError(
        "--state is not a URL that libpq reads: it must be like "
        "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded");
  }
  // As a parameter it also overrides a service file, which as a variable it would not.
  if (const char* mode = std::getenv("PGSSLMODE"); !OrEmpty(mode).empty()) return mode;
  const auto setting = [&](std::string_view name, const char* variable) {
    const PQconninfoOption* option = options.get();
    while (option->keyword != name) ++option;
    return OrEmpty(option->val != nullptr ? option->val : std::getenv(variable));
  };
  const auto all_local = [](std::string_view list) {
    const std::vector<std::string_view> hosts = absl::StrSplit(list, ',');
    return std::ranges::all_of(hosts, IsLocal);
  };
  // A service, whatever its name, may stand for any host.
  if (!setting("service", "PGSERVICE").empty() || !all_local(setting("host", "PGHOST")) ||
      !all_local(setting("hostaddr", "PGHOSTADDR"))) {
    return "verify-full";
  }
  return "";
}

}  // namespace

PostgresValue::PostgresValue(uint64_t integer)
    : type_(kBigint), bytes_(Word(integer >> 32) + Word(static_cast<uint32_t>(integer))) {}

PostgresValue::PostgresValue(std::string_view bytes) : type_(kBytea), bytes_(bytes) {}

PostgresValue::PostgresValue(unsigned array_type, unsigned element_type)
    : type_(array_type), bytes_(Word(1) + Word(0) + Word(element_type) + Word(0) + Word(1)) {}

PostgresValue PostgresValue::Integers() { return {kBigintArray, kBigint}; }
PostgresValue PostgresValue::Texts() { return {kByteaArray, kBytea}; }

void PostgresValue::Append(const PostgresValue& element) {
  absl::StrAppend(&bytes_, Word(element.bytes_.size()), element.bytes_);
  bytes_.replace(kArraySizeOffset, sizeof(elements_), Word(++elements_));
}

uint64_t PostgresConnection::Row::Integer(int column) const {
  uint64_t big = 0;
  Bytes(column).copy(reinterpret_cast<char*>(&big), sizeof(big));
  return be64toh(big);
}

std::string_view PostgresConnection::Row::Bytes(int column) const {
  return {PQgetvalue(result_, index_, column),
          static_cast<size_t>(PQgetlength(result_, index_, column))};
}

void PostgresConnection::Closer::operator()(pg_conn* connection) const { PQfinish(connection); }
void PostgresConnection::Closer::operator()(pg_result* result) const { PQclear(result); }

void PostgresConnection::Begin() {
  status_ = absl::OkStatus();
  // What an idle connection receives is its end.
  pollfd socket = {.fd = PQsocket(connection_.get()), .events = POLLIN, .revents = 0};
  if (!connection_ || poll(&socket, 1, 0) != 0) Connect();
  // Each statement must see what was committed before it, by whoever last held the lock.
  Send("BEGIN ISOLATION LEVEL READ COMMITTED");
  Send(kSettings);
}

void PostgresConnection::Send(std::string_view sql, std::initializer_list<PostgresValue> values,
                              OnRow on_row) {
  if (!status_.ok()) return;
  std::vector<Oid> types;
  std::vector<const char*> data;
  std::vector<int> sizes;
  for (const PostgresValue& value : values) {
    types.push_back(value.type_);
    data.push_back(value.bytes_.data());
    sizes.push_back(static_cast<int>(value.bytes_.size()));
  }
  const std::vector<int> formats(values.size(), kBinary);
  const int count = static_cast<int>(values.size());
  const auto [statement, is_new] = prepared_.try_emplace(sql);
  std::string& name = statement->second;
  if (is_new) {
    name = absl::StrCat("variate_", prepared_.size());
    Check(PQsendPrepare(connection_.get(), name.c_str(), statement->first.c_str(), count,
                        types.data()) == 1);
    queued_.emplace_back();
  }
  Check(PQsendQueryPrepared(connection_.get(), name.c_str(), count, data.data(), sizes.data(),
                            formats.data(), kBinary) == 1);
  queued_.push_back(std::move(on_row));
}

void PostgresConnection::Await() {
  if (status_.ok()) Check(PQpipelineSync(connection_.get()) == 1);
  for (const OnRow& on_row : std::exchange(queued_, {})) {
    while (const Result result = NextResult()) {
      for (int i = 0; on_row && i < PQntuples(result.get()); ++i) on_row(Row(result.get(), i));
    }
  }
  const Result end = NextResult();
  if (status_.ok()) Check(PQresultStatus(end.get()) == PGRES_PIPELINE_SYNC);
}

absl::Status PostgresConnection::Commit() {
  Send("COMMIT");
  Await();
  if (!status_.ok()) connection_.reset();
  return status_;
}

void PostgresConnection::Connect() {
  const absl::StatusOr<const char*> ssl_mode = DefaultSslMode(url_);
  Fail(ssl_mode.status());
  if (!status_.ok()) return;
  // The URL overrides what comes before it.
  const auto names = std::to_array<const char*>({"sslmode", "connect_timeout", "application_name",
                                                 "target_session_attrs", "dbname", nullptr});
  const auto values =
      std::to_array<const char*>({*ssl_mode, "5", "variate", "read-write", url_.c_str(), nullptr});
  prepared_.clear();
  connection_.reset(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1));
  Check(PQstatus(connection_.get()) == CONNECTION_OK &&
        PQsetnonblocking(connection_.get(), 1) == 0 && PQenterPipelineMode(connection_.get()) == 1);
  // A commit whose wait for the standby was cancelled succeeds, with only a warning.
  const auto on_notice = [](void* self, const PGresult* notice) {
    if (OrEmpty(PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED)) == "WARNING") {
      static_cast<PostgresConnection*>(self)->Fail(FailureOf(notice));
    }
  };
  PQsetNoticeReceiver(connection_.get(), on_notice, this);
}

PostgresConnection::Result PostgresConnection::NextResult() {
  PGconn* connection = connection_.get();
  while (status_.ok() && PQisBusy(connection) == 1) {
    const int unsent = PQflush(connection);
    Check(unsent >= 0);
    // Sending also reads.
    if (!status_.ok() || PQisBusy(connection) == 0) break;
    pollfd socket = {.fd = PQsocket(connection),
                     .events = static_cast<int16_t>(unsent == 1 ? POLLIN | POLLOUT : POLLIN),
                     .revents = 0};
    if (poll(&socket, 1, kSilenceMilliseconds) == 0) {
      Fail(FailureOf(absl::StrCat("no answer for ", kSilenceMilliseconds / 1000, " s")));
    }
    Check(PQconsumeInput(connection) == 1);
  }
  if (!status_.ok()) return nullptr;
  Result result(PQgetResult(connection));
  if (result && PQresultStatus(result.get()) == PGRES_FATAL_ERROR) Fail(FailureOf(result.get()));
  return result;
}

void PostgresConnection::Check(bool succeeded) {
  if (!succeeded) Fail(FailureOf(PQerrorMessage(connection_.get())));
}

}  // namespace variate::server
