// A SQLite connection that keeps its statements and its first error.
#ifndef VARIATE_SERVER_STREAMS_SQLITE_CONNECTION_H_
#define VARIATE_SERVER_STREAMS_SQLITE_CONNECTION_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <unordered_map>
#include <variant>

#include "absl/status/status.h"

struct sqlite3;
struct sqlite3_stmt;

namespace variate::server {

// Once `status()` is an error, statements do nothing until `Rollback`. Not thread-safe.
class SqliteConnection {
 public:
  struct Blob {
    std::string_view bytes;
  };
  // Integers are stored as the int64 with the same bits.
  using Value = std::variant<uint64_t, std::string_view, Blob>;

  // A running statement. The text that was bound to it must outlive it.
  class Rows {
   public:
    Rows(SqliteConnection& connection, sqlite3_stmt* statement)
        : connection_(connection), statement_(statement) {}
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;
    ~Rows();

    bool Next();
    uint64_t Integer(int column) const;
    // Text or a blob, valid until `Next`.
    std::string_view Bytes(int column) const;

   private:
    SqliteConnection& connection_;
    sqlite3_stmt* statement_;
  };

  // Opens or creates the file, on the file system of that name or the default one.
  explicit SqliteConnection(std::string path, const char* vfs = nullptr);

  // `sql` is one statement in a string literal: its address is the key to the compiled form.
  Rows Query(const char* sql, std::initializer_list<Value> values = {});
  Rows Query(const char* sql, std::span<const Value> values);
  void Run(const char* sql, std::initializer_list<Value> values = {});
  void RunScript(const std::string& sql);

  const absl::Status& status() const { return status_; }
  bool in_transaction() const;

  // Records the outcome of using another of the store's files.
  void Report(std::error_code error);

  // Records DATA_LOSS, which no `Rollback` clears.
  void ReportDamage(std::string_view finding);

  // Abandons the transaction and returns the error that ended it.
  absl::Status Rollback();

 private:
  struct Closer {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  void Check(int result);
  void Fail(int result, std::string_view cause);

  std::string path_;
  absl::Status status_;
  std::unique_ptr<sqlite3, Closer> database_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_SQLITE_CONNECTION_H_
