#include "server/streams/sqlite_tables.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "absl/crc/crc32c.h"
#include "absl/functional/overload.h"
#include "server/streams/record_codec.h"
#include "server/streams/redo_log.h"

namespace variate::server {
namespace {

using Blob = SqliteConnection::Blob;
using Rows = SqliteConnection::Rows;
using Value = SqliteConnection::Value;
using Values = std::initializer_list<Value>;

constexpr size_t kMaxRecentRows = 100'000;

// A client's id may hold NUL, with which comparisons of text are undefined.
constexpr char kTables[] = R"sql(
  CREATE TABLE streams (
    tenant TEXT, id TEXT, engine INTEGER, seed INTEGER, subsequence INTEGER, next_offset INTEGER,
    values_version INTEGER, checksum INTEGER, serial INTEGER PRIMARY KEY,
    UNIQUE (tenant, id)) STRICT;
  CREATE INDEX streams_by_seed ON streams (tenant, seed, subsequence, engine);
  CREATE TABLE receipts (
    serial INTEGER PRIMARY KEY, tenant TEXT, client_id BLOB, sequence INTEGER, fingerprint INTEGER,
    unix_seconds INTEGER, checksum INTEGER, answer BLOB,
    UNIQUE (tenant, client_id, sequence)) STRICT;
  CREATE INDEX receipts_by_age ON receipts (tenant, serial);
  CREATE TABLE floors (
    tenant TEXT, client_id BLOB, sequence INTEGER,
    PRIMARY KEY (tenant, client_id)) STRICT, WITHOUT ROWID;
  CREATE TABLE usage (
    tenant TEXT PRIMARY KEY, streams INTEGER, receipt_bytes INTEGER) STRICT, WITHOUT ROWID;
  CREATE TABLE redo (generation INTEGER) STRICT;
  INSERT INTO redo VALUES (0);
)sql";

// The redo log stores these numbers.
enum Write {
  kPutStream,
  kMoveStream,
  kEraseStream,
  kPutReceipt,
  kEraseReceipt,
  kPutFloor,
  kPutUsage
};
enum ValueKind { kInteger, kText, kBlob };

constexpr const char* kWrites[] = {
    "REPLACE INTO streams VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
    "UPDATE streams SET next_offset = ?, checksum = ? WHERE serial = ?",
    "DELETE FROM streams WHERE tenant = ? AND id = ?",
    "INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
    "DELETE FROM receipts WHERE serial = (SELECT min(serial) FROM receipts WHERE tenant = ?)",
    "REPLACE INTO floors VALUES (?, ?, ?)",
    "REPLACE INTO usage VALUES (?, ?, ?)",
};

void AppendValue(std::string& bytes, const Value& value) {
  std::visit(absl::Overload([&](uint64_t integer) { AppendNumbers(bytes, kInteger, integer); },
                            [&](std::string_view text) {
                              AppendNumbers(bytes, kText);
                              AppendText(bytes, text);
                            },
                            [&](Blob blob) {
                              AppendNumbers(bytes, kBlob);
                              AppendText(bytes, blob.bytes);
                            }),
             value);
}

Value ReadValue(RecordReader& reader) {
  const uint64_t kind = reader.Number();
  if (kind == kInteger) return reader.Number();
  if (kind == kText) return reader.Text();
  return Blob{reader.Text()};
}

uint64_t NumberOf(Engine engine) { return static_cast<uint32_t>(engine); }

// SQLite checks the structure of its pages but not their values, and one wrong bit in an offset
// would repeat a range in silence.
uint64_t Checksum(std::string_view text, std::initializer_list<uint64_t> numbers) {
  static_assert(std::endian::native == std::endian::little);
  const std::string_view bytes(reinterpret_cast<const char*>(numbers.begin()),
                               numbers.size() * sizeof(uint64_t));
  return static_cast<uint32_t>(absl::ExtendCrc32c(absl::ComputeCrc32c(text), bytes));
}

uint64_t Checksum(std::string_view id, const Stream& stream) {
  const Address& next = stream.next;
  return Checksum(
      id, {NumberOf(next.engine), next.seed, next.subsequence, next.offset, stream.values_version});
}

uint64_t Checksum(const Receipt& receipt) {
  return Checksum(receipt.answer, {receipt.id.sequence, receipt.id.fingerprint});
}

// Reads a row of `SELECT * FROM streams`.
Stream ReadStream(SqliteConnection& connection, const Rows& row) {
  const Stream stream = {.next = {.engine = static_cast<Engine>(row.Integer(2)),
                                  .seed = row.Integer(3),
                                  .subsequence = static_cast<uint32_t>(row.Integer(4)),
                                  .offset = row.Integer(5)},
                         .values_version = static_cast<uint32_t>(row.Integer(6))};
  if (Checksum(row.Bytes(1), stream) != row.Integer(7)) {
    connection.ReportDamage("a stream fails its checksum");
  }
  return stream;
}

// Reads the first row of `SELECT * FROM receipts`.
std::optional<Receipt> FirstReceipt(SqliteConnection& connection, Rows rows) {
  if (!rows.Next()) return std::nullopt;
  Receipt receipt = {.id = {.client_id = std::string(rows.Bytes(2)),
                            .sequence = rows.Integer(3),
                            .fingerprint = rows.Integer(4)},
                     .unix_seconds = static_cast<int64_t>(rows.Integer(5)),
                     .answer = std::string(rows.Bytes(7))};
  if (Checksum(receipt) != rows.Integer(6)) connection.ReportDamage("a receipt fails its checksum");
  return receipt;
}

// Calls `use` with the values of kPutReceipt.
void WithValuesOf(const Receipt& receipt, std::string_view tenant, auto use) {
  use({tenant, Blob{receipt.id.client_id}, receipt.id.sequence, receipt.id.fingerprint,
       static_cast<uint64_t>(receipt.unix_seconds), Checksum(receipt), Blob{receipt.answer}});
}

void WriteReceipts(SqliteConnection& connection, std::string_view tenant,
                   RecentRows::Tenant& known) {
  for (const Receipt& receipt : std::exchange(known.deferred_receipts, {})) {
    WithValuesOf(receipt, tenant,
                 [&](Values values) { connection.Run(kWrites[kPutReceipt], values); });
  }
}

class SqliteTables final : public Tables {
 public:
  SqliteTables(SqliteConnection& connection, RecentRows& recent, std::string& changes,
               std::string_view tenant)
      : sql_(connection),
        recent_(recent),
        known_(recent.Of(tenant)),
        changes_(changes),
        tenant_(tenant) {}

  std::optional<Stream> FindStream(std::string_view id) override {
    const RecentRows::Row* row = FindRow(id);
    return row != nullptr ? std::optional(row->stream) : std::nullopt;
  }

  std::optional<std::string> FindTwin(std::string_view id, const Address& address) override {
    Rows rows = sql_.Query(
        "SELECT id FROM streams INDEXED BY streams_by_seed "
        "WHERE tenant = ? AND seed = ? AND subsequence = ? AND engine = ? AND id != ?",
        {tenant_, address.seed, address.subsequence, NumberOf(address.engine), id});
    return rows.Next() ? std::optional<std::string>(rows.Bytes(0)) : std::nullopt;
  }

  void PutStream(std::string_view id, const Stream& stream) override {
    const Address& next = stream.next;
    Forget(id);
    Run(kPutStream, {tenant_, id, NumberOf(next.engine), next.seed, next.subsequence, next.offset,
                     stream.values_version, Checksum(id, stream)});
  }

  void MoveStream(std::string_view id, const Stream& stream) override {
    RecentRows::Row* row = FindRow(id);
    if (row == nullptr) return;
    row->stream = stream;
    const RecentRows::Move move = {stream.next.offset, Checksum(id, stream)};
    recent_.Defer(row->serial, move);
    Note(kMoveStream, {move.offset, move.checksum, row->serial});
  }

  void EraseStream(std::string_view id) override {
    Forget(id);
    Run(kEraseStream, {tenant_, id});
  }

  std::optional<Receipt> FindReceipt(std::string_view client_id, uint64_t sequence) override {
    if (sequence > CeilingOf(client_id)) return std::nullopt;
    WriteReceipts(sql_, tenant_, known_);
    return FirstReceipt(
        sql_,
        sql_.Query("SELECT * FROM receipts WHERE tenant = ? AND client_id = ? AND sequence = ?",
                   {tenant_, Blob{client_id}, sequence}));
  }

  std::optional<Receipt> FindOldestReceipt() override {
    if (known_.oldest_receipt) return known_.oldest_receipt;
    WriteReceipts(sql_, tenant_, known_);
    return known_.oldest_receipt = FirstReceipt(
               sql_, sql_.Query("SELECT * FROM receipts WHERE tenant = ? ORDER BY serial LIMIT 1",
                                {tenant_}));
  }

  void PutReceipt(const Receipt& receipt) override {
    uint64_t& ceiling = CeilingOf(receipt.id.client_id);
    ceiling = std::max(ceiling, receipt.id.sequence);
    known_.deferred_receipts.push_back(receipt);
    WithValuesOf(receipt, tenant_, [&](Values values) { Note(kPutReceipt, values); });
  }

  void EraseOldestReceipt() override {
    known_.oldest_receipt.reset();
    Run(kEraseReceipt, {tenant_});
  }

  uint64_t FindFloor(std::string_view client_id) override {
    const auto [floor, is_new] = known_.floors.try_emplace(client_id);
    if (!is_new) return floor->second;
    Rows rows = sql_.Query("SELECT sequence FROM floors WHERE tenant = ? AND client_id = ?",
                           {tenant_, Blob{client_id}});
    return floor->second = rows.Next() ? rows.Integer(0) : 0;
  }

  void PutFloor(std::string_view client_id, uint64_t sequence) override {
    known_.floors[client_id] = sequence;
    Run(kPutFloor, {tenant_, Blob{client_id}, sequence});
  }

  Usage FindUsage() override {
    if (known_.usage) return *known_.usage;
    Rows rows = sql_.Query("SELECT streams, receipt_bytes FROM usage WHERE tenant = ?", {tenant_});
    return known_.usage.emplace(rows.Next() ? Usage{rows.Integer(0), rows.Integer(1)} : Usage{});
  }

  void PutUsage(const Usage& usage) override {
    known_.usage = usage;
    known_.usage_deferred = true;
    Note(kPutUsage, {tenant_, usage.streams, usage.receipt_bytes});
  }

 private:
  void Run(Write write, Values values) {
    sql_.Run(kWrites[write], values);
    Note(write, values);
  }

  void Note(Write write, Values values) {
    if (changes_.size() > RedoLog::kMaxChangeBytes) return;
    AppendNumbers(changes_, write, values.size());
    for (const Value& value : values) AppendValue(changes_, value);
  }

  uint64_t& CeilingOf(std::string_view client_id) {
    const auto [ceiling, is_new] = known_.ceilings.try_emplace(client_id);
    if (!is_new) return ceiling->second;
    // SQLite's integers have a sign, so the highest numbers are those below zero.
    constexpr const char* kHighest = R"sql(SELECT coalesce(
      (SELECT max(sequence) FROM receipts WHERE tenant = ?1 AND client_id = ?2 AND sequence < 0),
      (SELECT max(sequence) FROM receipts WHERE tenant = ?1 AND client_id = ?2), 0))sql";
    Rows rows = sql_.Query(kHighest, {tenant_, Blob{client_id}});
    return ceiling->second = rows.Next() ? rows.Integer(0) : 0;
  }

  // The row is about to go, and another may get its serial number.
  void Forget(std::string_view id) {
    recent_.WriteMoves(sql_);
    known_.streams.erase(id);
  }

  RecentRows::Row* FindRow(std::string_view id) {
    if (const auto known = known_.streams.find(id); known != known_.streams.end())
      return &known->second;
    Rows rows = sql_.Query("SELECT * FROM streams WHERE tenant = ? AND id = ?", {tenant_, id});
    if (!rows.Next()) return nullptr;
    return &(known_.streams[id] = {.serial = rows.Integer(8), .stream = ReadStream(sql_, rows)});
  }

  SqliteConnection& sql_;
  RecentRows& recent_;
  RecentRows::Tenant& known_;
  std::string& changes_;
  std::string_view tenant_;
};

}  // namespace

void RecentRows::WriteMoves(SqliteConnection& connection) {
  for (const auto& [serial, move] : std::exchange(moves_, {})) {
    connection.Run(kWrites[kMoveStream], {move.offset, move.checksum, serial});
  }
}

void RecentRows::WriteDeferred(SqliteConnection& connection) {
  WriteMoves(connection);
  for (auto& [tenant, known] : tenants_) {
    WriteReceipts(connection, tenant, known);
    if (!std::exchange(known.usage_deferred, false)) continue;
    connection.Run(kWrites[kPutUsage],
                   {std::string_view(tenant), known.usage->streams, known.usage->receipt_bytes});
  }
}

void RecentRows::Trim(SqliteConnection& connection) {
  size_t rows = 0;
  for (const auto& [tenant, of_tenant] : tenants_) {
    rows += 1 + of_tenant.streams.size() + of_tenant.floors.size() + of_tenant.ceilings.size();
  }
  if (rows <= kMaxRecentRows) return;
  WriteDeferred(connection);
  tenants_.clear();
}

void CreateTables(SqliteConnection& connection) { connection.RunScript(kTables); }

std::unique_ptr<Tables> TablesOf(SqliteConnection& connection, RecentRows& recent,
                                 std::string& changes, std::string_view tenant) {
  return std::make_unique<SqliteTables>(connection, recent, changes, tenant);
}

void Redo(SqliteConnection& connection, std::string_view changes) {
  std::vector<Value> values;
  for (RecordReader reader(changes); !reader.at_end(); values.clear()) {
    const uint64_t write = reader.Number();
    for (uint64_t left = reader.Number(); left > 0 && !reader.overran(); --left) {
      values.push_back(ReadValue(reader));
    }
    if (write >= std::size(kWrites) || reader.overran()) {
      return connection.ReportDamage("its redo log holds an unknown change");
    }
    connection.Query(kWrites[write], values).Next();
  }
}

uint64_t ReadGeneration(SqliteConnection& connection) {
  Rows rows = connection.Query("SELECT generation FROM redo");
  return rows.Next() ? rows.Integer(0) : 0;
}

void WriteGeneration(SqliteConnection& connection, uint64_t generation) {
  connection.Run("UPDATE redo SET generation = ?", {generation});
}

std::vector<NamedStream> ListStreams(SqliteConnection& connection, const ListQuery& query) {
  std::vector<NamedStream> streams;
  Rows rows = connection.Query("SELECT * FROM streams WHERE tenant = ? AND id >= ? ORDER BY id",
                               {query.tenant, std::max(query.prefix, query.first_id)});
  while (streams.size() < query.limit && rows.Next() && rows.Bytes(1).starts_with(query.prefix)) {
    streams.push_back({std::string(rows.Bytes(1)), ReadStream(connection, rows)});
  }
  return streams;
}

}  // namespace variate::server
