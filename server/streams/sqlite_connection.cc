#include "server/streams/sqlite_connection.h"

#include <sqlite3.h>

#include <cerrno>
#include <utility>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"

namespace variate::server {
namespace {

// SQLite takes a null pointer for SQL's NULL, whatever the size.
const char* NonNull(std::string_view text) { return text.empty() ? "" : text.data(); }

int Bind(sqlite3_stmt* statement, int index, const SqliteConnection::Value& value) {
  return std::visit(absl::Overload(
                        [&](uint64_t integer) {
                          return sqlite3_bind_int64(statement, index,
                                                    static_cast<int64_t>(integer));
                        },
                        [&](std::string_view text) {
                          return sqlite3_bind_text64(statement, index, NonNull(text), text.size(),
                                                     SQLITE_STATIC, SQLITE_UTF8);
                        },
                        [&](SqliteConnection::Blob blob) {
                          return sqlite3_bind_blob64(statement, index, NonNull(blob.bytes),
                                                     blob.bytes.size(), SQLITE_STATIC);
                        }),
                    value);
}

}  // namespace

SqliteConnection::Rows::~Rows() { sqlite3_reset(statement_); }

bool SqliteConnection::Rows::Next() {
  if (!connection_.status().ok()) return false;
  const int result = sqlite3_step(statement_);
  connection_.Check(result);
  return result == SQLITE_ROW;
}

uint64_t SqliteConnection::Rows::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view SqliteConnection::Rows::Bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

void SqliteConnection::Closer::operator()(sqlite3* database) const { sqlite3_close(database); }

void SqliteConnection::Closer::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

SqliteConnection::SqliteConnection(std::string path, const char* vfs) : path_(std::move(path)) {
  sqlite3* database = nullptr;
  const int result =
      sqlite3_open_v2(path_.c_str(), &database,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, vfs);
  database_.reset(database);
  Check(result);
}

SqliteConnection::Rows SqliteConnection::Query(const char* sql,
                                               std::initializer_list<Value> values) {
  return Query(sql, std::span(values));
}

SqliteConnection::Rows SqliteConnection::Query(const char* sql, std::span<const Value> values) {
  auto& statement = statements_[sql];
  if (!statement && status_.ok()) {
    sqlite3_stmt* compiled = nullptr;
    Check(sqlite3_prepare_v3(database_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &compiled,
                             nullptr));
    statement.reset(compiled);
  }
  int index = 0;
  for (const Value& value : values) {
    if (status_.ok()) Check(Bind(statement.get(), ++index, value));
  }
  return {*this, statement.get()};
}

void SqliteConnection::Run(const char* sql, std::initializer_list<Value> values) {
  Query(sql, values).Next();
}

void SqliteConnection::RunScript(const std::string& sql) {
  if (status_.ok()) Check(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

bool SqliteConnection::in_transaction() const {
  return sqlite3_get_autocommit(database_.get()) == 0;
}

void SqliteConnection::Report(std::error_code error) {
  if (error == std::errc::bad_message) {
    ReportDamage("a record of its redo log fails its checksum");
  } else if (error) {
    const bool full = error.value() == ENOSPC || error.value() == EDQUOT;
    Fail(full ? SQLITE_FULL : SQLITE_IOERR, absl::StrCat("disk I/O error: ", error.message()));
  }
}

void SqliteConnection::ReportDamage(std::string_view finding) {
  status_.Update(WithReason(
      absl::DataLossError(absl::StrCat("the stream store ", path_, " is damaged (", finding,
                                       "): move it away, then import a backup and skip ahead")),
      "STORE_DAMAGED"));
}

absl::Status SqliteConnection::Rollback() {
  // SQLite has rolled back by itself after some errors, and this one then fails harmlessly.
  sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  return absl::IsDataLoss(status_) ? status_ : std::exchange(status_, absl::OkStatus());
}

void SqliteConnection::Check(int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  Fail(result, sqlite3_errmsg(database_.get()));
}

void SqliteConnection::Fail(int result, std::string_view cause) {
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) {
    ReportDamage(cause);
  } else if (result == SQLITE_BUSY) {
    status_ = absl::FailedPreconditionError(
        absl::StrCat("the stream store ", path_,
                     " is locked by another process: each server needs its own --state folder"));
  } else if (result == SQLITE_FULL) {
    status_ = WithReason(absl::ResourceExhaustedError(absl::StrCat(
                             "the disk of the stream store ", path_, " is full: free some space")),
                         "STORE_FULL");
  } else {
    status_ = WithReason(
        absl::UnavailableError(absl::StrCat("the stream store ", path_, " failed: ", cause)),
        "STORE_FAILED");
  }
}

}  // namespace variate::server
