// A PostgreSQL connection that sends many statements in one round trip, and keeps its first error.
#ifndef VARIATE_SERVER_STREAMS_POSTGRES_CONNECTION_H_
#define VARIATE_SERVER_STREAMS_POSTGRES_CONNECTION_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"

struct pg_conn;
struct pg_result;

namespace variate::server {

// A statement's parameter in PostgreSQL's binary form. Text is `bytea`, so that any bytes fit and
// sort as bytes. An integer is the `bigint` with the same bits.
class PostgresValue {
 public:
  PostgresValue(uint64_t integer);        // NOLINT(google-explicit-constructor)
  PostgresValue(std::string_view bytes);  // NOLINT(google-explicit-constructor)

  // Empty arrays.
  static PostgresValue Integers();
  static PostgresValue Texts();
  // Requires an array of that type.
  void Append(const PostgresValue& element);

 private:
  friend class PostgresConnection;

  PostgresValue(unsigned array_type, unsigned element_type);

  unsigned type_;
  std::string bytes_;
  uint32_t elements_ = 0;
};

// Once `status()` is an error, statements do nothing until `Begin`. Not thread-safe.
class PostgresConnection {
 public:
  class Row {
   public:
    Row(const pg_result* result, int index) : result_(result), index_(index) {}

    // Requires a `bigint`.
    uint64_t Integer(int column) const;
    std::string_view Bytes(int column) const;

   private:
    const pg_result* result_;
    int index_;
  };
  using OnRow = std::function<void(const Row&)>;

  explicit PostgresConnection(std::string url) : url_(std::move(url)) {}
  PostgresConnection(const PostgresConnection&) = delete;
  PostgresConnection& operator=(const PostgresConnection&) = delete;

  // Connects if need be, and queues the start of a transaction.
  void Begin();
  // Queues one statement, which is compiled on its first use. `on_row` runs during the next
  // `Await`.
  void Send(std::string_view sql, std::initializer_list<PostgresValue> values = {},
            OnRow on_row = {});
  // Waits for all that is queued.
  void Await();
  // After an error this closes the connection instead, which abandons the transaction.
  absl::Status Commit();

  const absl::Status& status() const { return status_; }
  void Fail(absl::Status status) { status_.Update(std::move(status)); }

 private:
  struct Closer {
    void operator()(pg_conn* connection) const;
    void operator()(pg_result* result) const;
  };
  using Result = std::unique_ptr<pg_result, Closer>;

  void Connect();
  // Null at the end of a statement's results, and after an error.
  Result NextResult();
  void Check(bool succeeded);

  const std::string url_;
  absl::Status status_;
  std::deque<OnRow> queued_;
  absl::flat_hash_map<std::string, std::string> prepared_;  // Names, by their SQL.
  std::unique_ptr<pg_conn, Closer> connection_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_POSTGRES_CONNECTION_H_
