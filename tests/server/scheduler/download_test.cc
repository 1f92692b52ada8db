#include "server/scheduler/download.h"

#include <algorithm>
#include <list>
#include <random>
#include <thread>

#include "server/scheduler/buffer_pool.h"
#include "tests/server/scheduler/fake_backend.h"
#include "tests/server/status_matchers.h"

namespace variate::server {
namespace {

using Need = BufferPool::Need;

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kCapacity = 48 * kMiB;

class BufferPoolTest : public testing::Test {
 protected:
  std::vector<Lease> TakeAll(std::string_view tenant, size_t bytes, Need need) {
    std::vector<Lease> leases;
    for (absl::StatusOr<Lease> lease; (lease = pool_.Take(tenant, bytes, need)).ok();) {
      leases.push_back(*lease);
    }
    return leases;
  }

  FakeBackend backend_{2};
  BufferPool pool_{backend_, kCapacity};
};

TEST_F(BufferPoolTest, AGreedyTenantLeavesRoomForItselfAndForOthers) {
  const std::vector<Lease> spare = TakeAll("greedy", kMiB, Need::kSpare);
  EXPECT_EQ(spare.size(), 48 / 3);
  EXPECT_FALSE(pool_.HasSpare("greedy"));
  EXPECT_TRUE(pool_.HasSpare("other"));
  const std::vector<Lease> vital = TakeAll("greedy", kMiB, Need::kVital);
  EXPECT_EQ(spare.size() + vital.size(), 48 * 4 / 5);
  EXPECT_THAT(pool_.Take("greedy", kMiB, Need::kVital), FailsWith("BUFFERS_FULL", "unread"));
  EXPECT_THAT(pool_.Take("other", 2 * kMiB, Need::kSpare), IsOk());
}

TEST_F(BufferPoolTest, MemoryIsReusedForOtherSizes) {
  EXPECT_FALSE(TakeAll("x", 100, Need::kVital).empty());
  EXPECT_EQ(pool_.leased_bytes(), 0);
  const size_t allocations = backend_.allocations();
  EXPECT_EQ(TakeAll("x", 2 * kMiB, Need::kVital).size(), 19);
  EXPECT_EQ(backend_.allocations(), allocations);
}

TEST_F(BufferPoolTest, AFailedAllocationCostsNoCapacity) {
  backend_.allocation_fault = absl::ResourceExhaustedError("cannot pin");
  for (int i = 0; i < 100; ++i) {
    ASSERT_THAT(pool_.Take("x", kMiB, Need::kVital), FailsWith("RESOURCE_EXHAUSTED", "cannot pin"));
  }
  backend_.allocation_fault = absl::OkStatus();
  EXPECT_EQ(TakeAll("x", kMiB, Need::kVital).size(), 38);
}

TEST_F(BufferPoolTest, LeasesOfManyThreadsNeverOverlap) {
  std::vector<std::jthread> threads;
  for (int number = 1; number <= 4; ++number) {
    threads.emplace_back([this, number] {
      std::mt19937 random(number);
      const auto mark = static_cast<std::byte>(number);
      std::vector<Lease> held(8);
      for (int i = 0; i < 500; ++i) {
        Lease& lease = held[random() % held.size()];
        ASSERT_TRUE(!lease || std::cmp_equal(std::ranges::count(*lease, mark), lease->size()));
        lease = pool_.Take("x", random() % 200'000, Need::kVital).value();
        std::ranges::fill(*lease, mark);
      }
    });
  }
}

class DownloadTest : public BufferPoolTest {
 protected:
  Download& Begin(uint64_t count) {
    Download& download = downloads_.emplace_back(scheduler_, pool_, "x", FakePlan(), count);
    EXPECT_THAT(download.Prepare(), IsOk());
    download.Start({.offset = 3}, [this] {
      ++notices_;
      notices_.notify_all();
    });
    return download;
  }

  absl::StatusOr<Download::Chunk> Read(Download& download) {
    while (true) {
      const int seen = notices_;
      const absl::StatusOr<std::optional<Download::Chunk>> next = download.Next();
      if (!next.ok()) return next.status();
      if (const std::optional<Download::Chunk>& chunk = *next) return *chunk;
      notices_.wait(seen);
    }
  }

  // Returns the size of the largest chunk.
  size_t ReadAndCheck(Download& download, uint64_t count) {
    size_t largest = 0;
    for (uint64_t offset = 3; offset < 3 + count;) {
      const Download::Chunk chunk = Read(download).value();
      std::vector<uint64_t> values(chunk.values->size() / sizeof(uint64_t));
      std::memcpy(values.data(), chunk.values->data(), chunk.values->size());
      EXPECT_EQ(chunk.address.offset, offset);
      EXPECT_TRUE(std::ranges::all_of(values, [&](uint64_t value) { return value == offset++; }));
      largest = std::max(largest, chunk.values->size());
    }
    EXPECT_EQ(download.delivered(), count);
    return largest;
  }

  std::atomic<int> notices_ = 0;
  Scheduler scheduler_{backend_, backend_.Options()};
  std::list<Download> downloads_;
};

TEST_F(DownloadTest, ChunksComeInOrder) {
  EXPECT_EQ(ReadAndCheck(Begin(1), 1), sizeof(uint64_t));
  EXPECT_EQ(ReadAndCheck(Begin(1'000'003), 1'000'003), Download::kChunkBytes);
}

TEST_F(DownloadTest, LaterChunksAreMadeWhileOneIsSentButOnlyAFew) {
  Download& download = Begin(uint64_t{1} << 40);
  const Download::Chunk sending = Read(download).value();
  for (int seen = notices_; std::cmp_less(seen, 1 + Download::kChunksAhead); seen = notices_) {
    notices_.wait(seen);
  }
  EXPECT_EQ(pool_.leased_bytes(), (1 + Download::kChunksAhead) * Download::kChunkBytes);
}

TEST_F(DownloadTest, StalledReadersOfTheSameTenantDoNotStopADraw) {
  for (int i = 0; i < 200; ++i) ASSERT_THAT(Read(Begin(uint64_t{1} << 40)), IsOk());
  EXPECT_EQ(ReadAndCheck(Begin(1'000'003), 1'000'003), Download::kSmallChunkBytes);
}

TEST_F(DownloadTest, AFailedLaunchGivesNoValues) {
  backend_.fault = [](const Slice& slice) {
    return slice.address.offset > 3 ? absl::InternalError("bad launch") : absl::OkStatus();
  };
  Download& download = Begin(1'000'000);
  // A shared launch that fails is run again part by part.
  EXPECT_THAT(Read(download), IsOk());
  EXPECT_THAT(Read(download), FailsWith("INTERNAL", "bad launch"));
}

}  // namespace
}  // namespace variate::server
