// The rows that the stream rules read and write, apart from any database.
#ifndef VARIATE_SERVER_STREAMS_TABLES_H_
#define VARIATE_SERVER_STREAMS_TABLES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/streams/operation.h"

namespace variate::server {

// The answer that a request id got.
struct Receipt {
  RequestId id;
  int64_t unix_seconds = 0;
  std::string answer;
};

struct Usage {
  uint64_t streams = 0;
  uint64_t receipt_bytes = 0;

  friend bool operator==(const Usage&, const Usage&) = default;
};

// One tenant's rows, inside a transaction. No method reports an error: after one, reads find
// nothing and writes do nothing, and the store discards the transaction with all its answers.
class Tables {
 public:
  virtual ~Tables() = default;

  virtual std::optional<Stream> FindStream(std::string_view id) = 0;
  // The id of another stream than `id` with the engine, seed and subsequence of `address`.
  virtual std::optional<std::string> FindTwin(std::string_view id, const Address& address) = 0;
  virtual void PutStream(std::string_view id, const Stream& stream) = 0;
  // `PutStream`, for a stream that differs from its row in the offset alone.
  virtual void MoveStream(std::string_view id, const Stream& stream) = 0;
  virtual void EraseStream(std::string_view id) = 0;

  // For the id of one of the transaction's messages.
  virtual std::optional<Receipt> FindReceipt(std::string_view client_id, uint64_t sequence) = 0;
  virtual std::optional<Receipt> FindOldestReceipt() = 0;
  virtual void PutReceipt(const Receipt& receipt) = 0;
  // Erases the receipt that `FindOldestReceipt` has just given.
  virtual void EraseOldestReceipt() = 0;

  // The highest sequence number whose receipt has been erased, or 0. For the client of one of the
  // messages, or of the oldest receipt.
  virtual uint64_t FindFloor(std::string_view client_id) = 0;
  virtual void PutFloor(std::string_view client_id, uint64_t sequence) = 0;

  virtual Usage FindUsage() = 0;
  virtual void PutUsage(const Usage& usage) = 0;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_TABLES_H_
