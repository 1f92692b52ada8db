#include "server/arrays/write_ledger.h"

#include <algorithm>

#include "server/streams/request_ids.h"

namespace variate::server {
namespace {

// Roughly what an answer takes with its entry.
size_t BytesOf(const WriteAnswer& answer) {
  size_t bytes = 384;
  for (const ArrayInfo& array : answer.arrays) bytes += 128 + array.name.size();
  for (const auto& [name, version] : answer.versions) bytes += 80 + name.size();
  return bytes;
}

}  // namespace

WriteLedger::Claim::~Claim() { ledger_.Close(book_, key_, std::move(answer_)); }

absl::StatusOr<WriteLedger::Turn> WriteLedger::Enter(const std::string& tenant, const RequestId& id,
                                                     Callbacks callbacks) {
  Key key(id.client_id, id.sequence);
  std::unique_lock lock(mutex_);
  Book& book = books_[tenant];
  DropOldAnswers(book);
  const auto found = book.entries.find(key);
  if (found == book.entries.end()) {
    const auto floor = book.floors.find(id.client_id);
    if (floor != book.floors.end() && id.sequence <= floor->second) return IdExpired(id);
    book.entries.emplace(key, Entry{id.fingerprint, std::move(callbacks.on_repeat)});
    return Turn{.claim = std::make_unique<Claim>(*this, book, std::move(key))};
  }
  Entry& entry = found->second;
  if (entry.fingerprint != id.fingerprint) return IdReused(id);
  if (entry.answer) return Turn{.answer = entry.answer};
  entry.waiting.push_back(std::move(callbacks.on_turn));
  const std::function<void()> on_repeat = entry.on_repeat;
  lock.unlock();
  on_repeat();
  return Turn();
}

void WriteLedger::Close(Book& book, const Key& key, std::optional<WriteAnswer> answer) {
  std::unique_lock lock(mutex_);
  const auto found = book.entries.find(key);
  Entry& entry = found->second;
  const std::vector<std::function<void()>> waiting = std::exchange(entry.waiting, {});
  if (answer) {
    book.bytes += BytesOf(*answer);
    entry.on_repeat = nullptr;
    entry.answer = std::move(answer);
    entry.answered = policy_.clock();
    book.answered.push_back(found);
  } else {
    book.entries.erase(found);
  }
  lock.unlock();
  for (const std::function<void()>& on_turn : waiting) on_turn();
}

void WriteLedger::DropOldAnswers(Book& book) const {
  const auto now = policy_.clock();
  while (!book.answered.empty()) {
    const auto& [key, entry] = *book.answered.front();
    if (book.bytes <= bounds_.answer_bytes && now - entry.answered <= policy_.retry_window) return;
    const auto [floor, is_new] = book.floors.try_emplace(key.first);
    floor->second = std::max(floor->second, key.second);
    if (is_new) book.floors_by_age.push_back(floor);
    if (book.floors.size() > bounds_.clients) {
      book.floors.erase(book.floors_by_age.front());
      book.floors_by_age.pop_front();
    }
    book.bytes -= BytesOf(*entry.answer);
    book.entries.erase(book.answered.front());
    book.answered.pop_front();
  }
}

}  // namespace variate::server
