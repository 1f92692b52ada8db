#include "server/streams/transaction.h"

#include <chrono>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "server/streams/answer_codec.h"
#include "server/streams/request_ids.h"
#include "server/streams/stream_rules.h"

namespace variate::server {
namespace {

// A commit erases this many more old receipts than it adds, so a backlog goes in small steps.
constexpr int kExtraErasures = 64;

// Roughly what a receipt takes in its table and indexes.
uint64_t StoredBytes(const Receipt& receipt) {
  return 64 + 2 * receipt.id.client_id.size() + receipt.answer.size();
}

Answer Repeat(const Message& message, const RequestId& id, const Receipt& receipt) {
  if (receipt.id.fingerprint != id.fingerprint) return IdReused(id);
  std::optional<std::vector<Outcome>> outcomes = DecodeAnswer(receipt.answer);
  if (outcomes && outcomes->size() == message.operations.size()) return *std::move(outcomes);
  return absl::DataLossError(absl::StrCat("the stored answer does not fit ", Describe(id)));
}

// One tenant's share of a transaction.
class Account {
 public:
  Account(std::unique_ptr<Tables> tables, const StorePolicy& policy)
      : tables_(std::move(tables)),
        policy_(policy),
        now_(std::chrono::system_clock::to_time_t(policy.clock())),
        stored_usage_(tables_->FindUsage()),
        usage_(stored_usage_),
        rules_(*tables_, usage_, policy.streams) {}

  Answer Apply(const Message& message) {
    if (!message.request_id) return ApplyOperations(message);
    const RequestId& id = *message.request_id;
    if (const std::optional<Receipt> receipt = tables_->FindReceipt(id.client_id, id.sequence)) {
      return Repeat(message, id, *receipt);
    }
    if (id.sequence <= tables_->FindFloor(id.client_id)) return IdExpired(id);
    std::vector<Outcome> outcomes = ApplyOperations(message);
    if (outcomes.size() == 1 && !outcomes[0].ok() &&
        ReasonOf(outcomes[0].status()) == EngineCheck::kNotPlanned) {
      return outcomes;
    }
    const Receipt receipt = {.id = id, .unix_seconds = now_, .answer = EncodeAnswer(outcomes)};
    tables_->PutReceipt(receipt);
    usage_.receipt_bytes += StoredBytes(receipt);
    ++new_receipts_;
    return outcomes;
  }

  void Close() {
    rules_.Flush();
    if (new_receipts_ > 0) EraseOldReceipts();
    if (usage_ != stored_usage_) tables_->PutUsage(usage_);
  }

 private:
  std::vector<Outcome> ApplyOperations(const Message& message) {
    std::vector<Outcome> outcomes;
    outcomes.reserve(message.operations.size());
    for (const Operation& operation : message.operations) {
      outcomes.push_back(rules_.Apply(operation));
    }
    return outcomes;
  }

  void EraseOldReceipts() {
    for (int erased = 0;; ++erased) {
      const std::optional<Receipt> oldest = tables_->FindOldestReceipt();
      if (!oldest) return;
      const bool expired = now_ - oldest->unix_seconds > policy_.retry_window.count();
      const bool due = expired && erased < new_receipts_ + kExtraErasures;
      if (!due && usage_.receipt_bytes <= policy_.receipt_bytes) return;
      const RequestId& id = oldest->id;
      tables_->EraseOldestReceipt();
      if (tables_->FindFloor(id.client_id) < id.sequence) {
        tables_->PutFloor(id.client_id, id.sequence);
      }
      usage_.receipt_bytes -= StoredBytes(*oldest);
    }
  }

  std::unique_ptr<Tables> tables_;
  const StorePolicy& policy_;
  int64_t now_;
  Usage stored_usage_;
  Usage usage_;
  StreamRules rules_;
  int new_receipts_ = 0;
};

}  // namespace

std::vector<Answer> RunTransaction(std::span<const Message> messages, const StorePolicy& policy,
                                   OpenTables open_tables) {
  std::map<std::string_view, Account> accounts;
  std::vector<Answer> answers;
  answers.reserve(messages.size());
  for (const Message& message : messages) {
    auto account = accounts.find(message.tenant);
    if (account == accounts.end()) {
      account = accounts.try_emplace(message.tenant, open_tables(message.tenant), policy).first;
    }
    answers.push_back(account->second.Apply(message));
  }
  for (auto& [tenant, account] : accounts) account.Close();
  return answers;
}

}  // namespace variate::server
