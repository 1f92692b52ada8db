#include "server/streams/stream_pool.h"

#include <algorithm>
#include <future>
#include <latch>
#include <map>
#include <random>

#include "absl/functional/overload.h"
#include "tests/server/streams/store_fixture.h"

namespace variate::server {
namespace {

constexpr size_t kStreamLimit = 3;

// What the rules come to, with no store, cache or batches. A refusal is its reason alone.
class Model {
 public:
  using Result = std::variant<Stream, std::string>;

  Result Apply(const Operation& operation) {
    return std::visit(absl::Overload([&](const op::Create& create) { return Create(create); },
                                     [&](const op::Import& import) { return Import(import); },
                                     [&](const auto& other) {
                                       const auto found = streams_.find(other.id);
                                       if (found == streams_.end())
                                         return Result("STREAM_NOT_FOUND");
                                       return Change(other, found->second);
                                     }),
                      operation);
  }

  std::vector<NamedStream> List() const {
    std::vector<NamedStream> list;
    list.reserve(streams_.size());
    for (const auto& [id, stream] : streams_) list.push_back({id, stream});
    return list;
  }

 private:
  bool HasTwin(const std::string& id, uint64_t seed) const {
    return std::ranges::any_of(streams_, [&](const auto& other) {
      return other.first != id && other.second.next.seed == seed;
    });
  }

  Result Add(const std::string& id, const Stream& stream, bool allow_duplicate_seed) {
    if (!allow_duplicate_seed && HasTwin(id, stream.next.seed)) return "DUPLICATE_SEED";
    if (streams_.size() == kStreamLimit) return "TOO_MANY_STREAMS";
    return streams_[id] = stream;
  }

  Result Create(const op::Create& create) {
    if (streams_.contains(create.id)) return "STREAM_EXISTS";
    return Add(create.id, At(create.seed.value_or(0)), create.allow_duplicate_seed);
  }

  Result Import(const op::Import& import) {
    const auto& [id, stream] = import.streams.front();
    if (!streams_.contains(id)) {
      const Result added = Add(id, stream, false);
      return std::holds_alternative<Stream>(added) ? Stream{} : added;
    }
    const Address& now = streams_[id].next;
    if (now.seed != stream.next.seed || now.offset > stream.next.offset) return "IMPORT_REWINDS";
    streams_[id] = stream;
    return Stream{};
  }

  static Result Change(const op::Get& /*get*/, Stream& stream) { return stream; }
  static Result Change(const op::AcceptVersion& /*accept*/, Stream& stream) { return stream; }

  static Result Change(const op::Replay& replay, Stream& stream) {
    return At(stream.next.seed, replay.offset);
  }

  static Result Change(const op::Seek& seek, Stream& stream) {
    return stream = At(stream.next.seed, seek.offset);
  }

  static Result Change(const op::Reserve& reserve, Stream& stream) {
    const uint64_t offset = stream.next.offset;
    if (reserve.expected_offset.value_or(offset) != offset) return "OFFSET_MISMATCH";
    return std::exchange(stream, At(stream.next.seed, offset + reserve.count));
  }

  Result Change(const op::Reseed& reseed, Stream& stream) {
    if (HasTwin(reseed.id, reseed.seed.value_or(0))) return "DUPLICATE_SEED";
    return stream = At(reseed.seed.value_or(0));
  }

  Result Change(const op::Delete& erase, Stream& /*stream*/) {
    return streams_.extract(erase.id).mapped();
  }

  std::map<std::string, Stream> streams_;
};

// Few ids, seeds and offsets, so that they meet often.
Operation RandomOperation(std::mt19937_64& random) {
  const std::string id(1, static_cast<char>('a' + random() % 4));
  const uint64_t small = random() % 4;
  switch (random() % 12) {
    case 0:
    case 1:
      return op::Create{.id = id, .seed = small, .allow_duplicate_seed = random() % 4 == 0};
    case 2:
      return op::Delete{id};
    case 3:
      return op::Seek{id, small};
    case 4:
      return op::Reseed{.id = id, .seed = small};
    case 5:
      return op::Import{.streams = {{id, At(small, random() % 8)}}};
    case 6:
      return op::Replay{id, 1, small};
    case 7:
      return op::Get{id};
    case 8:
      return op::Reserve{id, 1, small};
    default:
      return op::Reserve{id, small};
  }
}

std::vector<Model::Result> ResultsOf(const Answer& answer) {
  std::vector<Model::Result> results;
  for (const Outcome& outcome : answer.value()) {
    results.push_back(outcome.ok() ? Model::Result(*outcome) : ReasonOf(outcome.status()));
  }
  return results;
}

class PoolModelTest : public StoreFixture, public testing::WithParamInterface<uint64_t> {};

TEST_P(PoolModelTest, AgreesThroughBatchesRepeatsAndRestarts) {
  std::mt19937_64 random(GetParam());
  policy_.streams = kStreamLimit;
  std::map<std::string, Model> models;
  std::vector<std::pair<Message, std::vector<Model::Result>>> sent;
  for (int life = 0; life < 10; ++life) {
    ASSERT_THAT(Open(), IsOk());
    for (const auto& [tenant, model] : models) {
      ASSERT_EQ(store_->List({.tenant = tenant, .limit = 9}).value(), model.List());
    }
    StreamPool pool(std::move(store_), [](const CommitReport&) {});
    for (int i = 0; i < 300; ++i) {
      const bool repeats = !sent.empty() && random() % 5 == 0;
      if (!repeats) {
        auto& [message, results] = sent.emplace_back();
        message.tenant = random() % 2 == 0 ? "x" : "y";
        message.request_id = {"client", sent.size(), random()};
        for (uint64_t left = 1 + random() % 4; left > 0; --left) {
          message.operations.push_back(RandomOperation(random));
          results.push_back(models[message.tenant].Apply(message.operations.back()));
        }
      }
      const auto& [message, results] = repeats ? sent[random() % sent.size()] : sent.back();
      std::promise<void> answered;
      const std::future<void> answer_seen = answered.get_future();
      pool.Apply(message, [results, done = std::move(answered)](const Answer& answer) mutable {
        EXPECT_EQ(ResultsOf(answer), results);
        done.set_value();
      });
      if (random() % 8 == 0) answer_seen.wait();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, PoolModelTest, testing::Values(1, 2, 3, 4));

class StreamPoolTest : public StoreFixture {
 protected:
  void SetUp() override {
    ASSERT_THAT(Open(), IsOk());
    ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  }
};

TEST_F(StreamPoolTest, WhatQueuesDuringACommitSharesTheNext) {
  std::latch committing(1);
  std::latch queued(1);
  std::vector<size_t> commits;
  {
    StreamPool pool(std::move(store_), [&](const CommitReport& commit) {
      if (commits.empty()) committing.count_down();
      commits.push_back(commit.messages);
      queued.wait();
    });
    for (uint64_t i = 0; i <= 100; ++i) {
      pool.Apply({"tenant", {op::Reserve{"a", 1}}},
                 [i](const Answer& answer) { EXPECT_EQ(OnlyOutcome(answer), Outcome(At(7, i))); });
      committing.wait();
    }
    queued.count_down();
  }
  EXPECT_THAT(commits, testing::ElementsAre(1, 100));
}

TEST_F(StreamPoolTest, TheLeadCommitsOnItsOwnThreadAndLeavesLaterMessagesToThePool) {
  StreamPool pool(std::move(store_), [](const CommitReport&) {});
  const Message reserve = {"tenant", {op::Reserve{"a", 1}}};
  std::thread::id first;
  std::promise<std::thread::id> second;
  StreamPool::Lead lead = pool.TryLead();
  // No caller's thread may wait on a network.
  ASSERT_EQ(lead == nullptr, Postgres::IsAvailable());
  if (lead == nullptr) return;
  EXPECT_FALSE(pool.idle());
  EXPECT_EQ(pool.TryLead(), nullptr);
  pool.Apply(reserve, [&](const Answer&) {
    first = std::this_thread::get_id();
    pool.Apply(reserve, [&](const Answer&) { second.set_value(std::this_thread::get_id()); });
  });
  lead.reset();
  EXPECT_EQ(first, std::this_thread::get_id());
  EXPECT_NE(second.get_future().get(), first);
}

TEST_F(StreamPoolTest, RangesFromManyThreadsTileTheStream) {
  std::map<uint64_t, uint64_t> ranges;
  int listings = 0;
  {
    StreamPool pool(std::move(store_), [](const CommitReport&) {});
    std::vector<std::jthread> threads;
    for (uint64_t count = 1; count <= 16; ++count) {
      threads.emplace_back([&, count] {
        for (int i = 0; i < 200; ++i) {
          const StreamPool::Lead lead = count % 2 == 0 ? pool.TryLead() : nullptr;
          pool.Apply({"tenant", {op::Reserve{"a", count}}}, [&ranges, count](const Answer& answer) {
            ranges[OnlyOutcome(answer).value().next.offset] = count;
          });
        }
        pool.List({.tenant = "tenant", .limit = 9},
                  [&listings](const auto& streams) { listings += streams.value().size() == 1; });
      });
    }
  }
  ASSERT_EQ(ranges.size(), 16 * 200);
  uint64_t end = 0;
  for (const auto& [offset, count] : ranges) ASSERT_EQ(offset, std::exchange(end, end + count));
  EXPECT_EQ(listings, 16);
}

}  // namespace
}  // namespace variate::server
