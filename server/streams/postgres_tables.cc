#include "server/streams/postgres_tables.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace variate::server {
namespace {

using Row = PostgresConnection::Row;
using Value = PostgresValue;

constexpr uint64_t kSchemaVersion = 1;

// "variate" in ASCII.
constexpr uint64_t kMigrationLock = 0x76617269617465;

// Each table has one index that begins with the tenant. A query that must not take that one, even
// for a tenant whom the statistics do not know yet, asks for `tenant || ''`.
constexpr std::string_view kSchema = R"sql(
  CREATE TABLE variate_schema AS SELECT 1::bigint AS version;
  CREATE TABLE variate_tenants (
    tenant bytea PRIMARY KEY, streams bigint DEFAULT 0, receipt_bytes bigint DEFAULT 0,
    erased_through bigint DEFAULT 0);
  CREATE TABLE variate_streams (
    id bytea, engine bigint, seed bigint, subsequence bigint, next_offset bigint,
    values_version bigint, tenant bytea, PRIMARY KEY (tenant, id)) WITH (fillfactor = 50);
  CREATE INDEX ON variate_streams (seed, subsequence);
  CREATE TABLE variate_receipts (
    client_id bytea, sequence bigint, fingerprint bigint, unix_seconds bigint, answer bytea,
    tenant bytea, serial bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (client_id, sequence, tenant), UNIQUE (tenant, serial));
  ALTER TABLE variate_receipts ALTER answer SET STORAGE EXTERNAL;
  CREATE TABLE variate_floors (
    client_id bytea, sequence bigint, tenant bytea, PRIMARY KEY (tenant, client_id))
)sql";

Stream ReadStream(const Row& row) {
  return {.next = {.engine = static_cast<Engine>(row.Integer(1)),
                   .seed = row.Integer(2),
                   .subsequence = static_cast<uint32_t>(row.Integer(3)),
                   .offset = row.Integer(4)},
          .values_version = static_cast<uint32_t>(row.Integer(5))};
}

Receipt ReadReceipt(const Row& row) {
  return {.id = {.client_id = std::string(row.Bytes(0)),
                 .sequence = row.Integer(1),
                 .fingerprint = row.Integer(2)},
          .unix_seconds = static_cast<int64_t>(row.Integer(3)),
          .answer = std::string(row.Bytes(4))};
}

uint64_t NumberOf(Engine engine) { return static_cast<uint32_t>(engine); }

// An array of one number or text for each of `items`.
template <typename Items, typename Pick>
Value Column(const Items& items, Pick pick) {
  using Element = decltype(pick(*items.begin()));
  Value column = std::is_integral_v<Element> ? Value::Integers() : Value::Texts();
  for (const auto& item : items) column.Append(pick(item));
  return column;
}

constexpr auto kName = [](const auto& pair) { return std::string_view(pair.first); };
constexpr auto kNumber = [](const auto& pair) { return uint64_t{pair.second}; };

// A round trip for each row would take most of the time. So reads are made ahead, all at once, and
// writes are held back until a read or the end of the transaction needs them.
class PostgresTables final : public Tables {
 public:
  PostgresTables(PostgresConnection& connection, std::string_view tenant,
                 std::span<const Message* const> messages)
      : sql_(connection), tenant_(tenant), oldest_batch_(messages.size() + 1) {
    // This only orders the replicas that wait, which a row's lock does not.
    sql_.Send("SELECT pg_advisory_xact_lock(hashtextextended(encode($1, 'hex'), 0))", {tenant_});
    // The write takes the lock. It also makes a commit that only reads wait for the standby, which
    // may not yet have what was read.
    sql_.Send(
        "INSERT INTO variate_tenants VALUES ($1) ON CONFLICT (tenant) DO UPDATE SET tenant = $1 "
        "RETURNING streams, receipt_bytes, erased_through",
        {tenant_}, [this](const Row& row) {
          usage_ = {row.Integer(0), row.Integer(1)};
          erased_through_ = row.Integer(2);
        });
    std::vector<std::string_view> ids;
    std::vector<ReceiptKey> request_ids;
    for (const Message* message : messages) {
      if (const auto& id = message->request_id)
        request_ids.emplace_back(id->client_id, id->sequence);
      for (const Operation& operation : message->operations) Foresee(operation, ids);
    }
    ReadStreams(ids);
    ReadUnusedSeeds();
    ReadReceipts(request_ids);
    if (!request_ids.empty()) ReadOldestReceipts();
  }

  ~PostgresTables() override {
    WriteStreams();
    WriteReceipts();
    if (!tenant_changed_) return;
    sql_.Send(
        "UPDATE variate_tenants SET streams = $2, receipt_bytes = $3, erased_through = $4 "
        "WHERE tenant = $1",
        {tenant_, usage_.streams, usage_.receipt_bytes, erased_through_});
  }

  std::optional<Stream> FindStream(std::string_view id) override {
    if (!streams_.contains(id)) {
      ReadStreams({id});
      sql_.Await();
    }
    return streams_[id];
  }

  std::optional<std::string> FindTwin(std::string_view id, const Address& address) override {
    std::optional<std::string> twin;
    if (unused_seeds_.contains(SeedOf(address))) return twin;
    WriteStreams();
    sql_.Send(
        "SELECT id FROM variate_streams WHERE tenant || '' = $1 AND seed = $2 AND subsequence = $3 "
        "AND engine = $4 AND id != $5 LIMIT 1",
        {tenant_, address.seed, address.subsequence, NumberOf(address.engine), id},
        [&](const Row& row) { twin = row.Bytes(0); });
    sql_.Await();
    return twin;
  }

  void PutStream(std::string_view id, const Stream& stream) override {
    unused_seeds_.erase(SeedOf(stream.next));
    MoveStream(id, stream);
  }

  void MoveStream(std::string_view id, const Stream& stream) override {
    streams_[id] = unwritten_streams_[id] = stream;
  }

  void EraseStream(std::string_view id) override {
    streams_[id].reset();
    unwritten_streams_.erase(id);
    sql_.Send("DELETE FROM variate_streams WHERE tenant = $1 AND id = $2", {tenant_, id});
  }

  std::optional<Receipt> FindReceipt(std::string_view client_id, uint64_t sequence) override {
    return receipts_.at({std::string(client_id), sequence});
  }

  std::optional<Receipt> FindOldestReceipt() override {
    if (oldest_.empty()) {
      WriteReceipts();
      oldest_batch_ *= 2;
      ReadOldestReceipts();
      sql_.Await();
    }
    return oldest_.empty() ? std::nullopt : std::optional(oldest_.front().second);
  }

  void PutReceipt(const Receipt& receipt) override {
    receipts_[{receipt.id.client_id, receipt.id.sequence}] = receipt;
    unwritten_receipts_.push_back(receipt);
  }

  void EraseOldestReceipt() override {
    unwritten_erasures_.push_back(erased_through_ = oldest_.front().first);
    oldest_.pop_front();
    tenant_changed_ = true;
  }

  uint64_t FindFloor(std::string_view client_id) override { return floors_[client_id]; }

  void PutFloor(std::string_view client_id, uint64_t sequence) override {
    floors_[client_id] = unwritten_floors_[client_id] = sequence;
  }

  Usage FindUsage() override { return usage_; }

  void PutUsage(const Usage& usage) override {
    usage_ = usage;
    tenant_changed_ = true;
  }

 private:
  using ReceiptKey = std::pair<std::string, uint64_t>;
  using Seed = std::pair<uint64_t, uint64_t>;

  static Seed SeedOf(const Address& address) { return {address.seed, address.subsequence}; }

  void Foresee(const Operation& operation, std::vector<std::string_view>& ids) {
    std::visit(absl::Overload(
                   [&](const op::Import& import) {
                     for (const auto& [id, stream] : import.streams) {
                       ids.push_back(id);
                       unused_seeds_.insert(SeedOf(stream.next));
                     }
                   },
                   [&](const auto& other) { ids.push_back(other.id); }),
               operation);
  }

  void ReadStreams(const std::vector<std::string_view>& ids) {
    Value unknown = Value::Texts();
    for (const std::string_view id : ids) {
      if (streams_.try_emplace(id).second) unknown.Append(id);
    }
    sql_.Send("SELECT * FROM variate_streams WHERE tenant = $1 AND id = ANY($2)",
              {tenant_, unknown},
              [this](const Row& row) { streams_[row.Bytes(0)] = ReadStream(row); });
  }

  // Leaves those that no stream has.
  void ReadUnusedSeeds() {
    if (unused_seeds_.empty()) return;
    sql_.Send(
        "SELECT s, u FROM unnest($2, $3) AS wanted (s, u), LATERAL (SELECT FROM variate_streams "
        "WHERE tenant || '' = $1 AND seed = s AND subsequence = u LIMIT 1) AS used",
        {tenant_, Column(unused_seeds_, [](const Seed& seed) { return seed.first; }),
         Column(unused_seeds_, kNumber)},
        [this](const Row& row) { unused_seeds_.erase({row.Integer(0), row.Integer(1)}); });
  }

  void ReadReceipts(const std::vector<ReceiptKey>& keys) {
    if (keys.empty()) return;
    for (const ReceiptKey& key : keys) receipts_.try_emplace(key);
    const Value clients = Column(keys, kName);
    sql_.Send(
        "SELECT found.* FROM unnest($2, $3) AS wanted (c, s), LATERAL (SELECT * FROM "
        "variate_receipts WHERE tenant || '' = $1 AND client_id = c AND sequence = s LIMIT 1) AS "
        "found",
        {tenant_, clients, Column(keys, kNumber)}, [this](const Row& row) {
          receipts_[{std::string(row.Bytes(0)), row.Integer(1)}] = ReadReceipt(row);
        });
    sql_.Send("SELECT * FROM variate_floors WHERE tenant = $1 AND client_id = ANY($2)",
              {tenant_, clients},
              [this](const Row& row) { floors_[row.Bytes(0)] = row.Integer(1); });
  }

  // With their clients' floors. Starting at `erased_through` passes the dead rows that wait for a
  // vacuum.
  void ReadOldestReceipts() {
    sql_.Send(
        "SELECT r.*, coalesce((SELECT sequence FROM variate_floors WHERE tenant = $1 AND client_id "
        "= "
        "r.client_id), 0) FROM variate_receipts r WHERE tenant = $1 AND serial > (SELECT "
        "erased_through FROM variate_tenants WHERE tenant = $1) ORDER BY serial LIMIT $2",
        {tenant_, oldest_batch_}, [this](const Row& row) {
          oldest_.emplace_back(row.Integer(6), ReadReceipt(row));
          floors_.try_emplace(row.Bytes(0), row.Integer(7));
        });
  }

  void WriteStreams() {
    if (unwritten_streams_.empty()) return;
    const auto numbers = [this](auto pick) {
      return Column(unwritten_streams_,
                    [&](const auto& row) { return uint64_t{pick(row.second)}; });
    };
    sql_.Send(
        "INSERT INTO variate_streams SELECT *, $1 FROM unnest($2, $3, $4, $5, $6, $7) "
        "ON CONFLICT (tenant, id) DO UPDATE SET engine = excluded.engine, seed = excluded.seed, "
        "subsequence = excluded.subsequence, next_offset = excluded.next_offset, "
        "values_version = excluded.values_version",
        {tenant_, Column(unwritten_streams_, kName),
         numbers([](const Stream& stream) { return NumberOf(stream.next.engine); }),
         numbers([](const Stream& stream) { return stream.next.seed; }),
         numbers([](const Stream& stream) { return stream.next.subsequence; }),
         numbers([](const Stream& stream) { return stream.next.offset; }),
         numbers([](const Stream& stream) { return stream.values_version; })});
    unwritten_streams_.clear();
  }

  void WriteReceipts() {
    if (const std::vector<Receipt> rows = std::exchange(unwritten_receipts_, {}); !rows.empty()) {
      sql_.Send(
          "INSERT INTO variate_receipts SELECT *, $1 FROM unnest($2, $3, $4, $5, $6)",
          {tenant_,
           Column(rows, [](const Receipt& row) { return std::string_view(row.id.client_id); }),
           Column(rows, [](const Receipt& row) { return row.id.sequence; }),
           Column(rows, [](const Receipt& row) { return row.id.fingerprint; }),
           Column(rows, [](const Receipt& row) { return static_cast<uint64_t>(row.unix_seconds); }),
           Column(rows, [](const Receipt& row) { return std::string_view(row.answer); })});
    }
    if (const auto serials = std::exchange(unwritten_erasures_, {}); !serials.empty()) {
      sql_.Send("DELETE FROM variate_receipts WHERE tenant = $1 AND serial BETWEEN $2 AND $3",
                {tenant_, serials.front(), serials.back()});
    }
    if (const auto floors = std::exchange(unwritten_floors_, {}); !floors.empty()) {
      sql_.Send(
          "INSERT INTO variate_floors SELECT *, $1 FROM unnest($2, $3) "
          "ON CONFLICT (tenant, client_id) DO UPDATE SET sequence = excluded.sequence",
          {tenant_, Column(floors, kName), Column(floors, kNumber)});
    }
  }

  PostgresConnection& sql_;
  const std::string_view tenant_;

  Usage usage_;
  uint64_t erased_through_ = 0;  // A receipt's serial number.
  bool tenant_changed_ = false;
  absl::flat_hash_map<std::string, std::optional<Stream>> streams_;
  absl::flat_hash_set<Seed> unused_seeds_;
  absl::flat_hash_map<ReceiptKey, std::optional<Receipt>> receipts_;
  absl::flat_hash_map<std::string, uint64_t> floors_;
  std::deque<std::pair<uint64_t, Receipt>> oldest_;
  uint64_t oldest_batch_;

  absl::flat_hash_map<std::string, Stream> unwritten_streams_;
  std::vector<Receipt> unwritten_receipts_;
  std::vector<uint64_t> unwritten_erasures_;
  absl::flat_hash_map<std::string, uint64_t> unwritten_floors_;
};

}  // namespace

void Migrate(PostgresConnection& connection) {
  bool exists = false;
  connection.Send("SELECT pg_advisory_xact_lock($1)", {kMigrationLock});
  // A query of the catalogue sees another server's commit, which a session's caches may not.
  connection.Send(
      "SELECT FROM pg_tables WHERE tablename = 'variate_schema' AND schemaname = current_schema()",
      {}, [&](const Row& /*row*/) { exists = true; });
  connection.Await();
  if (exists) return;
  for (const std::string_view statement : absl::StrSplit(kSchema, ';')) {
    connection.Send(statement);
  }
}

void CheckSchema(PostgresConnection& connection) {
  connection.Send("SELECT version FROM variate_schema", {}, [&](const Row& row) {
    if (row.Integer(0) <= kSchemaVersion) return;
    connection.Fail(absl::FailedPreconditionError(
        absl::StrCat("the stream store in PostgreSQL has schema version ", row.Integer(0),
                     " and this server knows only up to ", kSchemaVersion, ": run a newer one")));
  });
}

std::unique_ptr<Tables> LockTablesOf(PostgresConnection& connection, std::string_view tenant,
                                     std::span<const Message* const> messages) {
  return std::make_unique<PostgresTables>(connection, tenant, messages);
}

std::vector<NamedStream> ListStreams(PostgresConnection& connection, const ListQuery& query) {
  std::vector<NamedStream> streams;
  // Ids are UTF-8, which has no byte 0xff.
  const std::string end = query.prefix + "\xff";
  connection.Send(
      "SELECT * FROM variate_streams WHERE tenant = $1 AND id >= $2 AND id < $3 ORDER BY id LIMIT "
      "$4",
      {std::string_view(query.tenant), std::string_view(std::max(query.prefix, query.first_id)),
       std::string_view(end), uint64_t{query.limit}},
      [&](const Row& row) { streams.push_back({std::string(row.Bytes(0)), ReadStream(row)}); });
  connection.Await();
  return streams;
}

}  // namespace variate::server
